#include "am/messenger.hpp"

#include "core/error.hpp"

namespace pgas::am {

Messenger::Messenger(Router& router, coll::Teams& teams, const Layout& layout, Counters& counters,
                     bool threaded)
    : state_{router, layout, counters},
      teams_(teams),
      peer_table_(state_),
      rendezvous_sender_(state_, peer_table_),
      rendezvous_receiver_(state_) {
  channels_[coll::Teams::kWorldSlot] =
      std::make_unique<Channel>(teams.world(), 0, state_, gate_, rendezvous_receiver_);
  if (threaded) admit_threads();
  waiter().add(*this);
}

void Messenger::take(Peer& sender, Record record, Bytes run) {
  if (record.kind() == Kind::kPiece) return rendezvous_receiver_.take_piece(sender, record);
  Channel* addressed = channels_[record.head().shape.channel].get();
  if (addressed == nullptr) throw Error("PE {} sent a message on a closed channel", sender.pe);
  Channel& channel = *addressed;
  if (&channel != &own_channel()) peer_table_.count(sender);
  const int rank = channel.members.rank_of(sender.pe);
  if (record.kind() == Kind::kActive || record.kind() == Kind::kActiveRts) {
    channel.dispatcher.set_aside(sender, rank, run);
    if (!std::exchange(channel.listed_with_work, true)) with_work_.push_back(&channel);
  } else {
    channel.matcher.arrive(sender, rank, record);
    channel.tagged_arrived.add();
  }
}

bool Messenger::move_messages() {
  bool moved = peer_table_.poll(*this);
  moved |= rendezvous_receiver_.poll();
  moved |= rendezvous_sender_.poll();
  if (moved) ++moves_;
  return moved;
}

template <class Wanted>
bool Messenger::poll_and_run(Wanted wanted) {
  if (!gate_.enter_to_poll()) return false;
  std::unique_lock lock(gate_, std::adopt_lock);
  bool moved = move_messages();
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

bool Messenger::poll() {
  polls_.add();
  return poll_and_run([](const Channel&) { return false; });
}

bool Messenger::dispatch() {
  if (Callback::running()) throw Error("a message handler may not wait for other PEs");
  dispatches_.add();
  return poll_and_run([](const Channel& channel) {
    return !channel.has(PGAS_CHANNEL_EXPLICIT) || Invitation::to(channel) != nullptr;
  });
}

bool Messenger::dispatch_in_background() {
  const bool moved = state_.router.poll();
  return run_background_handlers() || moved;
}

bool Messenger::run_background_handlers() {
  return poll_and_run([](const Channel& it) { return it.has(PGAS_CHANNEL_THREAD); });
}

bool Messenger::flush_unattended() {
  bool moved = state_.router.poll();
  bool all_sent = false;
  if (gate_.try_lock_as_guest()) {
    const std::lock_guard lock(gate_, std::adopt_lock);
    const bool served = rendezvous_sender_.poll();
    if (peer_table_.serve_tended() || served) {
      moved = true;
      ++moves_;
    }
    all_sent = !peer_table_.has_unsent() && !rendezvous_sender_.has_offers();
  }
  if (moved) waiter().wake_word().wake();
  return all_sent;
}

void Messenger::catch_up_with(int pe) {
  const std::lock_guard lock(gate_);
  peer_table_.look_at(pe);
  move_messages();
}

std::optional<uint64_t> Messenger::moves_if_idle() {
  const std::lock_guard lock(gate_);
  peer_table_.look_at_all();
  move_messages();
  if (dispatching_ != 0 || rendezvous_receiver_.is_reading()) return std::nullopt;
  return moves_;
}

uint64_t Messenger::progress(Channel& channel, std::chrono::nanoseconds timeout) {
  Invitation invitation(&channel);
  // The caller may be waiting for what a callback does, just as for what a handler does.
  const auto events = [&] { return channel.arrivals() + state_.counters.callbacks.get(); };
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
