#pragma once

#include <shmemx.h>

#include <cstddef>
#include <functional>
#include <span>
#include <utility>

#include "archives.hpp"
#include "codecs.hpp"
#include "lifetime.hpp"
#include "lockstep.hpp"
#include "ptr.hpp"
#include "runtime.hpp"

namespace pgas {

// Some of the job's PEs, numbered from 0. Its collectives work on any memory.
class team {
 public:
  static team world() noexcept { return team(SHMEM_TEAM_WORLD); }
  static team node() noexcept { return team(SHMEM_TEAM_SHARED); }

  team() = default;
  team(team&& other) noexcept
      : handle_(std::exchange(other.handle_, SHMEM_TEAM_INVALID)), lifetime_(other.lifetime_) {}
  team& operator=(team other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(lifetime_, other.lifetime_);
    return *this;
  }

  // Collective, for a team that split() has made.
  ~team() {
    const bool owned = *this && handle_ != SHMEM_TEAM_WORLD && handle_ != SHMEM_TEAM_SHARED;
    if (!owned || !lifetime_.ends_in_order()) return;
    shmem_team_destroy(enter("pgas::~team"));
  }

  // Whether this PE is a member. If not, rank() and size() are -1.
  explicit operator bool() const noexcept { return handle_ != SHMEM_TEAM_INVALID; }
  int rank() const noexcept { return shmem_team_my_pe(handle_); }
  int size() const noexcept { return shmem_team_n_pes(handle_); }

  // A member's number in the job, as all other calls take it.
  int pe(int rank) const noexcept {
    return shmem_team_translate_pe(handle_, rank, SHMEM_TEAM_WORLD);
  }

  shmem_team_t handle() const noexcept { return handle_; }

  // PEs of one color form a team, ordered by key and then by rank. A negative color joins none.
  [[nodiscard]] team split(int color, int key = 0) const noexcept {
    constexpr const char* kCall = "pgas::team::split";
    shmem_team_t made = SHMEM_TEAM_INVALID;
    if (shmemx_team_split(enter(kCall), color, key, nullptr, 0, &made) != 0) {
      detail::fail(kCall, "a PE is in too many teams");
    }
    return team(made);
  }

  // Completes this PE's puts, and waits for all members. Unlike quiesce(), it promises nothing
  // about posts and rpcs.
  void barrier() const noexcept {
    shmem_team_t members = enter("pgas::team::barrier");
    shmem_quiet();
    shmem_team_sync(members);
  }

  // Returns the root's value, which may be of any type that can be sent.
  template <class T>
  [[nodiscard]] T broadcast(T value, int root) const {
    if constexpr (detail::Bitwise<T>) {
      broadcast(std::span(&value, 1), root);
      return value;
    } else {
      detail::Writer out;
      if (rank() == root) out(value);
      const size_t size = broadcast(out.bytes().size(), root);
      broadcast(rank() == root ? out.bytes() : out.extend(size), root);
      if (rank() == root) return value;
      return detail::Reader(out.bytes().data(), size).read<T>();
    }
  }

  // In place. The span has the same size on all members.
  template <class T, size_t Extent>
  void broadcast(std::span<T, Extent> elements, int root) const noexcept {
    detail::require_plain_data<T>();
    shmemx_broadcast(enter("pgas::team::broadcast"), elements.data(), elements.size_bytes(), root);
  }

  // Combines the members' values in the order of their ranks, and gives all the result.
  // The operator must be associative, and may neither throw nor communicate.
  template <class T, class Operator = std::plus<>>
  [[nodiscard]] T reduce(T value, Operator combine = {}) const noexcept {
    reduce(std::span(&value, 1), std::move(combine));
    return value;
  }

  // In place, and element by element.
  template <class T, size_t Extent, class Operator = std::plus<>>
  void reduce(std::span<T, Extent> elements, Operator combine = {}) const noexcept {
    detail::require_plain_data<T>();
    shmemx_reduce(enter("pgas::team::reduce"), elements.data(), elements.data(), elements.size(),
                  sizeof(T), combine_arrays<T, Operator>, &combine);
  }

 private:
  explicit team(shmem_team_t handle) noexcept : handle_(handle) {}

  shmem_team_t enter(const char* call) const noexcept {
    if (!*this) detail::fail(call, "this PE is not a member of the team");
    if (handle_ == SHMEM_TEAM_WORLD) {
      detail::Lockstep::step(call);
    } else {
      detail::progress(call);
    }
    return handle_;
  }

  template <class T, class Operator>
  static void combine_arrays(void* left, const void* right, size_t count, void* combine) noexcept {
    T* results = static_cast<T*>(left);
    const T* operands = static_cast<const T*>(right);
    for (size_t i = 0; i < count; ++i) {
      results[i] = static_cast<T>((*static_cast<Operator*>(combine))(results[i], operands[i]));
    }
  }

  shmem_team_t handle_ = SHMEM_TEAM_INVALID;
  detail::Lifetime lifetime_;
};

}  // namespace pgas
