// Runs seeded scripts on a container and on a serial model of it.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <pgas/pgas.hpp>
#include <random>

#include "support/job.h"

namespace pgas::test {

// One thread of one member. Every PE plays all actors' scripts on its model, and only its own on
// the container.
struct Actor {
  size_t number;
  size_t count;
  bool is_here;
  std::mt19937_64 random;

  size_t below(size_t limit) { return random() % limit; }
};

inline int threads_per_pe() {
  int level = 0;
  shmem_query_thread(&level);
  return level == SHMEM_THREAD_MULTIPLE ? 2 : 1;
}

// This PE's threads run at once, each with a copy of the model. Then all scripts change the model
// in turn, so they must commute with each other.
template <class Model>
void play(const team& members, Model& model, uint64_t seed,
          const std::function<void(Actor&, Model&)>& script) {
  const int threads = threads_per_pe();
  const auto count = static_cast<size_t>(members.size()) * threads;
  const auto play_one = [&](size_t number, bool is_here, Model& on) {
    Actor actor{number, count, is_here, std::mt19937_64(seed * 1000 + number)};
    script(actor, on);
  };
  const auto play_own = [&](int thread) {
    Model copy = model;
    play_one(members.rank() * threads + thread, true, copy);
  };
  threads == 1 ? play_own(0) : run_threads(threads, play_own);
  for (size_t number = 0; number < count; ++number) play_one(number, false, model);
}

// The whole job, and then two teams at once whose ranks run against the PEs' numbers.
inline void for_each_team(const std::function<void(const team&)>& body) {
  body(team::world());
  SCOPED_TRACE("on a subteam");
  body(team::world().split(my_pe() % 3 == 1 ? 1 : 0, -my_pe()));
}

}  // namespace pgas::test
