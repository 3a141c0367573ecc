#pragma once

#include <algorithm>
#include <cstdint>

#include "bootstrap/bootstrap.hpp"

namespace pgas {

inline constexpr int64_t kTallyFanIn = 32;

// Collective. Combines a value from each PE before there is any transport, and gives all the
// result. They pass up a tree, so that no PE has to hear from all others.
template <class Tally>
Tally tally_over_job(Bootstrap& bootstrap, Tally tally, Topic topic = Topic::kTally) {
  const int pe = bootstrap.pe();
  const auto tally_of = [&](int64_t other) {
    const auto from = static_cast<int>(other);
    return published_as<Tally>(bootstrap.look_up(from, topic), from);
  };
  // Each PE whose number is a multiple of `span` speaks for that many.
  for (int64_t span = 1;; span *= kTallyFanIn) {
    const bool complete = span >= bootstrap.n_pes();
    const bool collects = pe % (span * kTallyFanIn) == 0 && !complete;
    if (pe % span == 0 && !collects) bootstrap.publish(topic, bytes_of(tally));
    bootstrap.meet();
    if (complete) return tally_of(0);
    const int64_t end = std::min<int64_t>(pe + span * kTallyFanIn, bootstrap.n_pes());
    for (int64_t child = pe + span; collects && child < end; child += span) {
      tally.add(tally_of(child));
    }
  }
}

}  // namespace pgas
