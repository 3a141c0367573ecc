#include "debug/race/collectives.hpp"

namespace pgas::debug::race {

using enum InformationFlow::Kind;

Correspondent Collectives::next(Direction direction, Label::Kind kind, const coll::Group& group,
                                int rank) {
  const Location shared = group.spare();
  const uint64_t key = shared.offset * kSegmentCount + static_cast<size_t>(shared.segment);
  return {group.pe(rank), {kind, key, ++counts_[{direction, kind, key, group.pe(rank)}]}};
}

void Collectives::enter(Turn& turn, const coll::Group& group) {
  CollectiveCall call{group.rank(), group.size()};
  for (int distance = 1; distance < call.size; distance *= 2) {
    const int ahead = (call.rank + distance) % call.size;
    const int behind = (call.rank + call.size - distance) % call.size;
    call.steps.push_back({next(Direction::kTo, Label::Kind::kCollective, group, ahead),
                          next(Direction::kFrom, Label::Kind::kCollective, group, behind)});
  }
  turn.thread().open_call().collective = std::move(call);
}

void Collectives::note_a_buffer(Turn& turn) {
  auto& calls = turn.thread().open_calls;
  const auto call = std::ranges::find(calls, CallFrame::current(), &OpenCall::frame);
  if (call == calls.end() || !call->collective || call->collective->time_before_buffers) return;
  call->collective->time_before_buffers = turn.timeline().now();
  turn.timeline().tick();
}

// Dissemination. A scan leaves out the steps that wrap around, and a broadcast those that are not
// in the binomial tree from its root.
void Collectives::exchange(Turn& turn, const CollectiveCall& call) {
  const auto [flow, root] = call.flow;
  const int place = (call.rank + call.size - root) % call.size;
  const auto takes_part = [&, kind = flow](int sender, int distance) {
    if (kind == kAll) return true;
    return sender >= 0 && sender + distance < call.size && (kind == kUpwards || sender < distance);
  };
  Clock known;
  if (flow != kFromRoot || place == 0) {
    known = turn.timeline().release(turn.sites().of_this_call().id, call.time_before_buffers);
  }
  for (int distance = 1; const auto& [to, from] : call.steps) {
    if (takes_part(place, distance)) turn.peers().post(to, known, Streams::Reader::kWaiting);
    if (takes_part(place - distance, distance)) {
      known.join(
          turn.await(from, call.may_run_handlers ? Turn::Handlers::kRun : Turn::Handlers::kHold));
    }
    distance *= 2;
  }
  turn.acquire(known);
}

Collectives::Awaited Collectives::start(Turn& turn, const coll::Team& team, InformationFlow flow) {
  const Clock known = turn.timeline().release(turn.sites().of_this_call().id);
  const auto informs = [&](int rank) { return flow.kind != kFromRoot || rank == flow.root; };
  Awaited awaited;
  for (int rank = 0; rank < team.size(); ++rank) {
    if (rank == team.rank()) continue;
    if (informs(team.rank())) {
      turn.peers().post(next(Direction::kTo, Label::Kind::kNonblocking, team, rank), known,
                        Streams::Reader::kWaiting);
    }
    if (informs(rank))
      awaited.push_back(next(Direction::kFrom, Label::Kind::kNonblocking, team, rank));
  }
  return awaited;
}

void Collectives::finish(Turn& turn, const Awaited& members) {
  for (const Correspondent& member : members) turn.acquire(turn.await(member));
}

}  // namespace pgas::debug::race
