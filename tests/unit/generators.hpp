#pragma once

#include <rapidcheck.h>

#include "unit/fake_job.hpp"

namespace pgas::test {

// From `lowest` to `highest`, evenly, however early in the run.
template <class T>
T any_between(T lowest, T highest) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<T>(lowest, highest + 1));
}

inline JobShape any_shape(int most_pes) {
  const int pes = any_between(1, most_pes);
  JobShape shape{pes, any_between(1, pes), any_between<uint64_t>(0, 1'000'000)};
  if (shape.seed % 2 == 0) shape.tuning.max_connections = 1 + shape.seed / 2 % 6;
  shape.sockets = any_between(1, 3);
  shape.oversubscribed = any_between(0, 3) != 0;
  if (any_between(0, 2) == 0) {
    for (int pe = 0; pe < pes; ++pe) shape.host_of_pe.push_back(any_between(0, 2));
  }
  return shape;
}

}  // namespace pgas::test
