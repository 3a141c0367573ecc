// Repeats one test body over teams, contexts and kinds of memory.
#pragma once

#include <shmem.h>

#include <cstddef>
#include <functional>

#include "support/job.h"

namespace pgas::test {

// A group of PEs, as one of them sees it, with three uninitialized symmetric areas to work in.
// Only members run the body, so it must not allocate or use shmem_barrier_all.
struct Scene {
  static constexpr size_t kAreaBytes = size_t{4} << 20;

  Members members;
  int rank;
  shmem_team_t team;
  shmem_ctx_t ctx;  // SHMEM_CTX_INVALID asks for the calls that take no context.
  std::byte* areas;

  template <class T>
  [[nodiscard]] T* dest() const {
    return reinterpret_cast<T*>(areas);
  }
  template <class T>
  [[nodiscard]] T* source() const {
    return reinterpret_cast<T*>(areas + kAreaBytes);
  }
  template <class T>
  [[nodiscard]] T* spare() const {
    return reinterpret_cast<T*>(areas + 2 * kAreaBytes);
  }

  [[nodiscard]] int size() const { return members.size; }
  [[nodiscard]] int next() const { return (rank + 1) % size(); }
  [[nodiscard]] int previous() const { return (rank + size() - 1) % size(); }

  void fence() const;
  void quiet() const;
  void barrier() const;  // A quiet, then a sync of the team.
};

using SceneBody = std::function<void(const Scene&)>;

// All PEs, with no context, in heap and in static memory.
void for_each_world(const SceneBody& body);
// Those, and contexts of the world, of a reversed team and of a strided team.
void for_each_route(const SceneBody& body);
// The world, a reversed team and a strided team, with no context.
void for_each_team(const SceneBody& body);
// Groups whose stride is a positive power of two, with no context.
void for_each_active_set(const SceneBody& body);

}  // namespace pgas::test
