#include "runtime/requests.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace pgas {

Requests::Requests(Router& router, Messaging& messaging, Counters& counters)
    : router_(router), waiter_(router.waiter()), messaging_(messaging), counters_(counters) {
  router.extend_quiet([this] { complete_transfers(); });
}

Requests::~Requests() {
  router_.extend_quiet(nullptr);
  waiter_.dispatch_also(nullptr);
}

am::Request& Requests::take() {
  const std::lock_guard lock(gate_);
  am::Request& request = pool_.take();
  request.of_a_channel = false;
  return request;
}

void Requests::give_back(am::Request& request) {
  const std::lock_guard lock(gate_);
  pool_.give_back(request);
}

void Requests::track(am::Request& request) {
  const std::lock_guard lock(gate_);
  request.transfer_serial = ++serials_;
  transfers_.push_back({&request, serials_});
  drop_finished_transfers();
}

void Requests::drop_finished_transfers() {
  const auto is_finished = [](const Transfer& it) {
    return it.request->transfer_serial != it.serial || it.request->done();
  };
  while (!transfers_.empty() && is_finished(transfers_.front())) transfers_.pop_front();
  any_transfers_.store(!transfers_.empty(), std::memory_order_release);
}

// Other threads may go on starting more, which this does not wait for.
void Requests::complete_transfers() {
  if (!any_transfers_.load(std::memory_order_acquire)) return;
  std::optional<uint64_t> newest;
  waiter_.poll_until([&] {
    const std::lock_guard lock(gate_);
    if (!newest) newest = serials_;
    drop_finished_transfers();
    return transfers_.empty() || transfers_.front().serial > *newest;
  });
}

am::Request& Requests::start(const coll::Team& team, const am::CollectiveArgs& errand) {
  am::Request& request = take();
  collectives_.start(messaging_.started_messenger(), team, errand, request);
  waiter_.dispatch_also(this);
  return request;
}

void Requests::on_complete(am::Request* request, pgas_callback callback, void* user) {
  if (request == nullptr) {
    request = &take();
    request->finish();
  }
  const std::lock_guard lock(gate_);
  ++callbacks_owed_;
  request->continue_with({callback, user, ++serials_}, ready_);
  waiter_.dispatch_also(this);
}

bool Requests::has_unfinished_work() {
  const std::lock_guard lock(gate_);
  drop_finished_transfers();
  return !transfers_.empty() || !ready_.empty();
}

bool Requests::busy() { return collectives_.any_under_way() || has_unfinished_work(); }

std::optional<uint64_t> Requests::moves_if_idle() {
  if (has_unfinished_work()) return std::nullopt;
  const std::lock_guard lock(gate_);
  return due_.empty() ? std::optional(moves_.load()) : std::nullopt;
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
  std::ranges::sort(due_, {}, [](const am::Request* it) { return it->continuation().serial; });
  for (am::Request* request : due_) run(*request);
  counters_.callbacks.add(due_.size());
  callbacks_owed_ -= due_.size();
  due_.clear();
  return true;
}

void Requests::run(am::Request& request) {
  const am::Callback outside_the_gate(gate_);
  const am::Request::Continuation& next = request.continuation();
  next.callback(request.status, request.receipt ? &*request.receipt : nullptr, next.user);
  release(request);
}

}  // namespace pgas
