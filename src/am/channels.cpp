// The Messenger's collective calls.
#include "am/messenger.hpp"

namespace pgas::am {
namespace {

using Values = coll::Team::Values;

// Returns once no message is in flight or being handled. Each PE counts (sent, finished) at a
// different moment, so one pair of equal sums proves nothing; the same pair twice does.
template <class Count>
void await_quiescence(coll::Team& team, Count count) {
  for (Values previous{-1, -1, 0};;) {
    const Values sums = team.allreduce_sum(count());
    if (sums[0] == sums[1] && sums == previous) return;
    previous = sums;
  }
}

}  // namespace

pgas_status Messenger::open(coll::Team& team, unsigned flags, pgas_channel& handle) {
  const Values widest = team.allreduce_max({flags, -int64_t{flags}, 0});
  if (widest[0] != -widest[1]) return PGAS_ERR_ARGUMENT;
  const auto own_team = teams_.split(team, team.members());
  if (!own_team) return PGAS_ERR_MEMORY;

  auto channel = std::make_unique<Channel>(**own_team, flags, state_, gate_, rendezvous_receiver_);
  handle = channel->handle();
  {
    const std::lock_guard lock(gate_);
    state_.let_neighbours_read();
    open_.push_back(channel.get());
    channels_[channel->number] = std::move(channel);
  }
  (*own_team)->sync();  // Nobody sends before everyone can receive.
  return PGAS_OK;
}

// A PE may pause a channel only once all members have arrived: until then one may be waiting in a
// send. After the second sync others may send, and the pause keeps those messages out of this call.
template <class Action>
void Messenger::between_messages(Channel& channel, Action action) {
  {
    const std::lock_guard lock(gate_);
    channel.dispatcher.pause(true);
    action();
  }
  channel.team.barrier();
  const std::lock_guard lock(gate_);
  channel.dispatcher.pause(false);
}

pgas_status Messenger::add_handler(Channel& channel, const Handler& handler, int& id) {
  if (channel.dispatcher.handler_count() == Dispatcher::kMaxHandlers) return PGAS_ERR_MEMORY;
  channel.team.sync();
  between_messages(channel, [&] { id = channel.dispatcher.add(handler); });
  return PGAS_OK;
}

void Messenger::barrier(Channel& channel) {
  Invitation invitation(&channel);
  await_quiescence(channel.team, [&] {
    const std::lock_guard lock(gate_);
    return Values{static_cast<int64_t>(channel.active_sent),
                  static_cast<int64_t>(channel.dispatcher.handled()), 0};
  });
  between_messages(channel, [] {});
}

// Counts active and tagged messages as (sent, arrived), on `only` or, if that is null, everywhere.
Values Messenger::traffic(const Channel* const only) {
  const std::lock_guard lock(gate_);
  Values counts{};
  for (const Channel* channel :
       only != nullptr ? std::span(&only, 1) : std::span<const Channel* const>(open_)) {
    counts[0] += static_cast<int64_t>(channel->active_sent + channel->tagged_sent);
    counts[1] += static_cast<int64_t>(channel->arrivals());
  }
  return counts;
}

bool Messenger::has_open_channels() {
  const std::lock_guard lock(gate_);
  return !open_.empty();
}

void Messenger::close(Channel& channel) {
  {
    Invitation invitation(&channel);
    await_quiescence(channel.team, [&] { return traffic(&channel); });
  }
  {
    const std::lock_guard lock(gate_);
    if (auto first = channel.matcher.probe({PGAS_ANY_PE, 0, UINT64_MAX}); first && on_unreceived_) {
      first->source = channel.members.pe(first->source);
      on_unreceived_(channel.matcher.unmatched(), *first);
    }
    channel.matcher.abandon();
  }
  // Matched payloads may still be moving. A PE that has had all its FINs is no longer being read.
  waiter().until([&] {
    const std::lock_guard lock(gate_);
    return !rendezvous_sender_.has_offers_on(channel.number);
  });

  coll::Team& team = channel.team;
  {
    const std::lock_guard lock(gate_);
    channel.matcher.abandon();  // A callback may have posted another receive.
    std::erase(open_, &channel);
    std::erase(with_work_, &channel);
    channels_[channel.number].reset();
  }
  state_.router.quiet();
  teams_.destroy(team);
}

void Messenger::close_all(Messenger* messenger, coll::Team& world,
                          const std::function<void()>& await_senders) {
  {
    // Run handlers from the first wait on, as a PE that has yet to arrive may be waiting for one.
    Invitation invitation(nullptr);
    const bool has_channels = messenger != nullptr && messenger->has_open_channels();
    if (world.allreduce_max({has_channels ? 1 : 0, 0, 0})[0] == 0) return;
    // One channel's handlers may send on another, so no channel closes until all are quiescent.
    await_quiescence(world, [&] {
      if (await_senders) await_senders();
      return messenger != nullptr ? messenger->traffic(nullptr) : Values{};
    });
  }
  if (messenger == nullptr) return;
  // Channels close in the order of their numbers, which is the same on every PE.
  for (const auto& channel : messenger->channels_) {
    if (channel && channel.get() != &messenger->own_channel()) messenger->close(*channel);
  }
}

}  // namespace pgas::am
