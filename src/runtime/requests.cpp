#include "runtime/requests.hpp"

#include "core/error.hpp"

namespace pgas {

am::Request& Requests::take() {
  const std::lock_guard lock(gate_);
  am::Request& request = pool_.take();
  request.of_a_channel = false;
  ++in_use_;
  return request;
}

void Requests::give_back(am::Request& request) {
  const std::lock_guard lock(gate_);
  pool_.give_back(request);
  --in_use_;
}

void Requests::await_transfers() {
  std::optional<std::vector<const am::Request*>> pending;
  waiter_.poll_until([&] {
    const std::lock_guard lock(gate_);
    if (!pending) pending = pool_.transferring();
    std::erase_if(*pending, std::not_fn(&am::Request::is_transferring));
    return pending->empty();
  });
}

am::Request& Requests::start(const coll::Team& team, const am::Errand& errand) {
  am::Request& request = take();
  collectives_.start(messaging_.started_engine(), team, errand, request);
  waiter_.dispatch_also(this);
  return request;
}

void Requests::on_complete(am::Request* request, pgas_callback callback, void* user) {
  const std::lock_guard lock(gate_);
  waiting_.push_back({request, callback, user});
  ++callbacks_owed_;
  waiter_.dispatch_also(this);
}

bool Requests::busy() {
  const std::lock_guard lock(gate_);
  return !pool_.all_done() || std::ranges::any_of(waiting_, &Sequel::is_due);
}

void Requests::finish(const coll::Team& team) {
  if (!collectives_.try_retire(team)) waiter_.until([&] { return collectives_.try_retire(team); });
}

void Requests::finish() {
  waiter_.until([&] { return callbacks_owed_ == 0 && !busy(); });
}

bool Requests::dispatch() {
  if (am::Callback::running()) throw Error("a handler or a callback may not wait for other PEs");
  bool moved = collectives_.advance();
  if (callbacks_owed_.load(std::memory_order_relaxed) != 0) moved |= run_callbacks();
  // We may have done what a sleeping thread is waiting for.
  if (moved && gate_.threaded()) waiter_.wake_word().wake();
  return moved;
}

bool Requests::run_callbacks() {
  const std::lock_guard lock(gate_);
  if (!due_.empty()) return false;
  std::erase_if(waiting_, [&](const Sequel& sequel) {
    const bool due = sequel.is_due();
    if (due) due_.push_back(sequel);
    return due;
  });
  if (due_.empty()) return false;
  for (const Sequel& sequel : due_) run(sequel);
  counters_.callbacks.add(due_.size());
  callbacks_owed_ -= due_.size();
  due_.clear();
  return true;
}

void Requests::run(const Sequel& sequel) {
  const am::Callback outside_the_gate(gate_);
  am::Request* request = sequel.request;
  if (request == nullptr) return sequel.callback(PGAS_OK, nullptr, sequel.user);
  sequel.callback(request->status, request->receipt ? &*request->receipt : nullptr, sequel.user);
  release(*request);
}

}  // namespace pgas
