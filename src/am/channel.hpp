#pragma once

#include <pgas/am.h>

#include "am/dispatcher.hpp"
#include "am/matcher.hpp"
#include "coll/team.hpp"

namespace pgas::am {

// A private space of handlers and tags. Its number is the slot of a team of its own.
struct Channel {
  Channel(coll::Team& own_team, unsigned channel_flags, State& state, Gate& gate,
          RendezvousReceiver& rendezvous_receiver)
      : team(own_team),
        members(own_team.members()),
        number(static_cast<uint16_t>(own_team.slot())),
        flags(channel_flags),
        flush_mode(has(PGAS_CHANNEL_BATCH) ? SendRing::FlushMode::kBatch
                                           : SendRing::FlushMode::kNow),
        hold(has(PGAS_CHANNEL_EXPLICIT) ? kHoldExplicit : kHold),
        backlog(has(PGAS_CHANNEL_EXPLICIT) ? state.backlog.aside_explicit : state.backlog.aside),
        dispatcher(handle(), state, gate, rendezvous_receiver, backlog),
        matcher(state, rendezvous_receiver, number) {}

  bool has(unsigned flag) const noexcept { return (flags & flag) != 0; }

  // Messages handled or ready to be received. Thread-safe.
  uint64_t arrivals() const noexcept { return dispatcher.handled() + tagged_arrived.get(); }

  // The first slots belong to the predefined teams, so a handle is never null.
  pgas_channel handle() const noexcept { return reinterpret_cast<pgas_channel>(uintptr_t{number}); }

  coll::Team& team;
  const coll::Members members;
  const uint16_t number;
  const unsigned flags;
  const SendRing::FlushMode flush_mode;
  const Pressure hold;
  size_t& backlog;
  Dispatcher dispatcher;
  Matcher matcher;

  bool listed_with_work = false;
  uint64_t active_sent = 0;
  uint64_t tagged_sent = 0;
  Counter tagged_arrived;
};

}  // namespace pgas::am
