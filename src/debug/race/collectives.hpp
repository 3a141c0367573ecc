// The order that collectives make. Their members pass clocks on, apart from the data.
#pragma once

#include "debug/race/turn.hpp"

namespace pgas::debug::race {

class Collectives {
 public:
  // A blocking collective exchanges its clocks once it is over, in log2(members) steps.
  void enter(Turn& turn, const coll::Group& group);
  static void note_a_buffer(Turn& turn);
  static void exchange(Turn& turn, const CollectiveCall& call);

  // A non-blocking one can take no steps, so each member posts to all others at its start.
  using Awaited = std::vector<Correspondent>;
  Awaited start(Turn& turn, const coll::Team& team, InformationFlow flow);
  static void finish(Turn& turn, const Awaited& members);

 private:
  enum class Direction { kTo, kFrom };

  Correspondent next(Direction direction, Label::Kind kind, const coll::Group& group, int rank);

  // Each pair of PEs counts for itself, as later teams with other members use the same keys.
  std::map<std::tuple<Direction, Label::Kind, uint64_t, int>, uint64_t> counts_;
};

}  // namespace pgas::debug::race
