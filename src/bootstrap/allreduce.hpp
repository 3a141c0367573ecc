#pragma once

#include <algorithm>
#include <cstdint>

#include "bootstrap/bootstrap.hpp"

namespace pgas {

inline constexpr int64_t kAllreduceFanIn = 32;

// Collective. Combines a value from each PE before there is any transport, and gives every PE the
// result. The values are reduced up a tree, so that no PE has to read those of all the others.
template <class Value>
Value bootstrap_allreduce(Bootstrap& bootstrap, Value value, Key key = Key::kLimits) {
  const int pe = bootstrap.pe();
  const auto value_of = [&](int64_t other) {
    const auto from = static_cast<int>(other);
    return published_as<Value>(bootstrap.get(from, key), from);
  };
  // Each PE whose number is a multiple of `span` holds the partial result of `span` PEs.
  for (int64_t span = 1;; span *= kAllreduceFanIn) {
    const bool complete = span >= bootstrap.n_pes();
    const bool collects = pe % (span * kAllreduceFanIn) == 0 && !complete;
    if (pe % span == 0 && !collects) bootstrap.put(key, bytes_of(value));
    bootstrap.fence();
    if (complete) return value_of(0);
    const int64_t end = std::min<int64_t>(pe + span * kAllreduceFanIn, bootstrap.n_pes());
    for (int64_t child = pe + span; collects && child < end; child += span) {
      value.add(value_of(child));
    }
  }
}

}  // namespace pgas
