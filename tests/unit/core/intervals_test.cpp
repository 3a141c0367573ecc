#include "core/intervals.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <set>

#include "unit/generators.hpp"

namespace pgas::test {
namespace {

Interval any_interval() { return {any_between<size_t>(0, 60), any_between<size_t>(0, 60)}; }

RC_GTEST_PROP(Intervals, AgreeWithASetOfOffsets, ()) {
  Intervals intervals;
  std::set<size_t> model;
  for (int step = 0; step < 30; ++step) {
    const Interval changed = any_interval();
    size_t removed = 0;
    if (any_between(0, 1) == 0) {
      intervals.add(changed);
      for (size_t i = changed.start; i < changed.end; ++i) model.insert(i);
    } else {
      for (size_t i = changed.start; i < changed.end; ++i) removed += model.erase(i);
      RC_ASSERT(intervals.remove(changed) == removed);
    }
    RC_ASSERT(intervals.size() == model.size());

    const Interval range = any_interval();
    std::set<size_t> visited;
    intervals.for_each_within(range, [&](Interval part) {
      for (size_t i = part.start; i < part.end; ++i) visited.insert(i);
    });
    for (size_t i = 0; i <= 60; ++i) {
      RC_ASSERT(visited.contains(i) == (model.contains(i) && i >= range.start && i < range.end));
    }
  }
}

}  // namespace
}  // namespace pgas::test
