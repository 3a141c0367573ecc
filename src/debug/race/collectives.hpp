// The order that collectives make. Their members exchange clocks, apart from the data.
#pragma once

#include "debug/race/turn.hpp"

namespace pgas::debug::race {

class Collectives {
 public:
  // Plans this member's steps, for one of the group's calls.
  Vector<Exchange::Step> plan(const coll::Group& group, InformationFlow flow);

  // The other members learn of all that the thread has done before start().
  static ExchangePointer start(Turn& turn, Vector<Exchange::Step> steps, Streams::Reader reader);
  static void finish(Turn& turn, const Exchange& exchange, Turn::Handlers handlers);

 private:
  using Direction = Exchange::Direction;

  Correspondent next(Direction direction, const coll::Group& group, int rank);

  // Each pair of PEs counts for itself, as later teams with other members use the same keys.
  std::map<std::tuple<Direction, uint64_t, int>, uint64_t> counts_;
};

}  // namespace pgas::debug::race
