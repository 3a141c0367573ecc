#include "runtime/requests.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace pgas {

void Requests::start(const coll::Team& team, const coll::CollectiveArgs& args, Request& request) {
  collectives_.start(team, args, request);
  waiter_.add(*this);
}

void Requests::on_complete(Request* request, pgas_callback callback, void* user) {
  if (request == nullptr) {
    request = &take();
    request->complete();
  }
  const std::lock_guard lock(gate_);
  ++callbacks_owed_;
  request->set_callback({callback, user, ++serials_}, ready_);
  waiter_.add(*this);
}

bool Requests::busy() { return collectives_.any_under_way() || !ready_.empty(); }

std::optional<uint64_t> Requests::moves_if_idle() {
  const std::lock_guard lock(gate_);
  return ready_.empty() && due_.empty() ? std::optional(moves_.load()) : std::nullopt;
}

// A callback may start another transfer.
void Requests::drain() {
  for (std::optional<uint64_t> before; before != moves_.load();) {
    before = moves_;
    router_.flush();
    waiter_.until([this] { return !busy(); });
  }
}

void Requests::finish(const coll::Team& team) {
  if (!collectives_.try_retire(team)) waiter_.until([&] { return collectives_.try_retire(team); });
}

void Requests::finish() {
  waiter_.until([&] { return !owes_callbacks() && !busy(); });
}

bool Requests::dispatch() {
  if (am::Callback::running()) throw Error("a handler or a callback may not wait for other PEs");
  bool moved = collectives_.advance();
  if (!ready_.empty()) moved |= run_callbacks();
  if (!moved) return false;
  ++moves_;
  // We may have done what a sleeping thread is waiting for.
  if (gate_.threaded()) waiter_.wake_word().wake();
  return true;
}

bool Requests::run_callbacks() {
  const std::lock_guard lock(gate_);
  if (!due_.empty()) return false;
  ready_.move_to(due_);
  if (due_.empty()) return false;
  std::ranges::sort(due_, {}, [](const Request* it) { return it->callback().serial; });
  for (Request* request : due_) run(*request);
  counters_.callbacks.add(due_.size());
  callbacks_owed_ -= due_.size();
  due_.clear();
  return true;
}

void Requests::run(Request& request) {
  const am::Callback outside_the_gate(gate_);
  const Request::Callback& next = request.callback();
  next.function(request.status, request.receipt ? &*request.receipt : nullptr, next.user);
  release(request);
}

}  // namespace pgas
