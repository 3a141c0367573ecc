#include "debug/race/collectives.hpp"

namespace pgas::debug::race {

Correspondent Collectives::next(Direction direction, const coll::Group& group, int rank) {
  const Location shared = group.spare();
  const uint64_t key = shared.offset * kSegmentCount + static_cast<size_t>(shared.segment);
  const int pe = group.pe(rank % group.size());
  return {pe, {Label::Kind::kCollective, key, ++counts_[{direction, key, pe}]}};
}

// No member waits for one that the collective's own result does not depend on.
Vector<Exchange::Step> Collectives::plan(const coll::Group& group, InformationFlow flow) {
  const int size = group.size();
  const int rank = group.rank();
  Vector<Exchange::Step> steps;
  const auto add = [&](Direction direction, int other) {
    steps.push_back({direction, next(direction, group, other)});
  };
  if (flow.kind == InformationFlow::Kind::kFromRoot) {
    if (rank != flow.root) add(Direction::kFrom, flow.root);
    for (int distance = 1; rank == flow.root && distance < size; ++distance)
      add(Direction::kTo, rank + distance);
    return steps;
  }
  // Dissemination. A scan leaves out the steps that wrap around.
  const bool wraps = flow.kind == InformationFlow::Kind::kAll;
  for (int distance = 1; distance < size; distance *= 2) {
    if (wraps || rank + distance < size) add(Direction::kTo, rank + distance);
    if (wraps || rank >= distance) add(Direction::kFrom, rank + size - distance);
  }
  return steps;
}

ExchangePointer Collectives::start(Turn& turn, Vector<Exchange::Step> steps,
                                   Streams::Reader reader) {
  auto exchange = race::make_shared<Exchange>(
      Exchange{turn.timeline().release(turn.sites().of_this_call().id), std::move(steps), reader});
  turn.peers().advance(exchange);
  return exchange;
}

void Collectives::finish(Turn& turn, const Exchange& exchange, Turn::Handlers handlers) {
  turn.await(exchange, handlers);
  turn.acquire(exchange.known);
}

}  // namespace pgas::debug::race
