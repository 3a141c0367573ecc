#include "am/messenger.hpp"

#include "core/error.hpp"

namespace pgas::am {

Engine::Engine(Router& router, coll::Teams& teams, const Plan& plan, Counters& counters,
               bool threaded)
    : site_{router, plan, counters},
      beneath_(router.waiter().installed()),
      teams_(teams),
      mailroom_(site_),
      lender_(site_, mailroom_),
      fetcher_(site_, mailroom_) {
  channels_[coll::Teams::kWorldSlot] =
      std::make_unique<Channel>(teams.world(), 0, site_, gate_, fetcher_);
  if (threaded) admit_threads();
  waiter().install(this);
}

Engine::~Engine() { waiter().install(beneath_); }

void Engine::take(Peer& sender, Record record, Bytes run) {
  if (record.kind() == Kind::kPiece) return fetcher_.take_piece(sender, record);
  Channel* addressed = channels_[record.head().shape.channel].get();
  if (addressed == nullptr) throw Error("PE {} sent a message on a closed channel", sender.pe);
  Channel& channel = *addressed;
  const int rank = channel.members.rank_of(sender.pe);
  if (record.kind() == Kind::kActive || record.kind() == Kind::kActiveLoan) {
    channel.dispatcher.set_aside(sender, rank, run);
    if (!std::exchange(channel.listed_with_work, true)) with_work_.push_back(&channel);
  } else {
    channel.matcher.arrive(sender, rank, record);
    channel.tagged_arrived.add();
  }
}

bool Engine::move_messages() {
  bool moved = mailroom_.poll(*this);
  moved |= fetcher_.poll();
  moved |= lender_.poll();
  if (moved) ++moves_;
  return moved;
}

template <class Wanted>
bool Engine::poll_and_run(Wanted wanted) {
  bool moved = beneath_ != nullptr && beneath_->poll();
  if (!gate_.enter_to_poll()) return moved;
  std::unique_lock lock(gate_, std::adopt_lock);
  moved |= move_messages();
  // By index, as the list may change while a handler runs.
  for (size_t i = 0; i < with_work_.size(); ++i) {  // NOLINT(modernize-loop-convert)
    Channel& channel = *with_work_[i];
    if (!channel.dispatcher.has_work() || !wanted(channel)) continue;
    const uint64_t before = channel.dispatcher.handled();
    ++dispatching_;
    moved |= channel.dispatcher.run();
    --dispatching_;
    if (Invitation* invitation = Invitation::to(channel)) {
      invitation->handled += channel.dispatcher.handled() - before;
    }
  }
  if (dispatching_ == 0) {
    std::erase_if(with_work_,
                  [](Channel* it) { return !(it->listed_with_work = !it->dispatcher.is_idle()); });
  }
  lock.unlock();
  // We may have done what a sleeping thread is waiting for.
  if (moved && threaded()) waiter().wake_word().wake();
  return moved;
}

bool Engine::poll() {
  return poll_and_run([](const Channel&) { return false; });
}

bool Engine::dispatch() {
  if (Callback::running()) throw Error("a message handler may not wait for other PEs");
  return poll_and_run([](const Channel& channel) {
    return !channel.has(PGAS_CHANNEL_EXPLICIT) || Invitation::to(channel) != nullptr;
  });
}

bool Engine::dispatch_in_background() {
  return poll_and_run([](const Channel& channel) { return channel.has(PGAS_CHANNEL_THREAD); });
}

bool Engine::flush_unattended() {
  bool moved = beneath_ != nullptr && beneath_->poll();
  bool all_sent = false;
  gate_.try_borrow([&] {
    const bool served = lender_.poll();
    if (mailroom_.serve_tended() || served) {
      moved = true;
      ++moves_;
    }
    all_sent = !mailroom_.has_unsent() && !lender_.has_loans();
  });
  if (moved) waiter().wake_word().wake();
  return all_sent;
}

void Engine::catch_up_with(int pe) {
  const std::lock_guard lock(gate_);
  mailroom_.look_at(pe);
  move_messages();
}

std::optional<uint64_t> Engine::moves_if_idle() {
  const std::lock_guard lock(gate_);
  mailroom_.look_at_all();
  move_messages();
  if (dispatching_ != 0 || fetcher_.is_reading()) return std::nullopt;
  return moves_;
}

uint64_t Engine::progress(Channel& channel, std::chrono::nanoseconds timeout) {
  Invitation invitation(&channel);
  // The caller may be waiting for what a callback does, just as for what a handler does.
  const auto events = [&] { return channel.arrivals() + site_.counters.callbacks.get(); };
  const auto something_came = [&, before = events()] { return events() != before; };
  if (timeout.count() == 0) {
    waiter().test(something_came);
  } else if (waiter().dispatch(); !something_came()) {
    const auto start = Waiter::Clock::now();
    waiter().until([&] { return something_came() || Waiter::Clock::now() - start >= timeout; });
  }
  return invitation.handled;
}

}  // namespace pgas::am
