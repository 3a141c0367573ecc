#include "debug/race/collectives.hpp"

namespace pgas::debug::race {

Correspondent Collectives::next(Direction direction, const coll::Group& group, int rank) {
  const Location shared = group.spare();
  const uint64_t key = shared.offset * kSegmentCount + static_cast<size_t>(shared.segment);
  const int pe = group.pe(rank % group.size());
  return {pe, {Label::Kind::kCollective, key, ++counts_[{direction, key, pe}]}};
}

// Dissemination. A scan leaves out the steps that wrap around, and a broadcast those that are not
// in the binomial tree from its root.
Vector<Exchange::Step> Collectives::plan(const coll::Group& group, InformationFlow flow) {
  using enum InformationFlow::Kind;
  const int size = group.size();
  const int place = (group.rank() + size - flow.root) % size;
  Vector<Exchange::Step> steps;
  for (int distance = 1; distance < size; distance *= 2) {
    const auto sends = [&](int sender) {
      return flow.kind == kAll || (sender >= 0 && sender + distance < size &&
                                   (flow.kind == kUpwards || sender < distance));
    };
    if (sends(place))
      steps.push_back(
          {Exchange::Step::kPost, next(Direction::kTo, group, group.rank() + distance)});
    if (sends(place - distance)) {
      steps.push_back({flow.kind == kFromRoot ? Exchange::Step::kReplace : Exchange::Step::kJoin,
                       next(Direction::kFrom, group, group.rank() + size - distance)});
    }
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
