#pragma once

#include <shmemx.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <utility>

#include "archives.hpp"
#include "codecs.hpp"
#include "lifetime.hpp"
#include "lockstep.hpp"
#include "ptr.hpp"
#include "runtime.hpp"

namespace pgas {

class team;

namespace detail {

// A second object for the same team, which keeps that team alive.
inline team share(const team& original) noexcept;

}  // namespace detail

/// An ordered group of PEs, with a barrier, a broadcast and a reduction.
///
/// Members are numbered from 0, and that number is a member's *rank*. All members must make the
/// collective calls in the same order. The data may be in any memory. A collective call by a PE
/// that is not a member ends the job. A team can be moved but not copied.
///
/// @code{.cpp}
/// const pgas::team half = pgas::team::world().split(pgas::my_pe() % 2);
/// assert(half.reduce(1) == half.size());
/// assert(half.broadcast(pgas::my_pe(), 0) == half.pe(0));
/// @endcode
/// @ingroup cxx
class team {
 public:
  /// Returns the team of all PEs.
  static team world() noexcept { return team(SHMEM_TEAM_WORLD); }
  /// Returns the team of the PEs that share memory with this one.
  static team node() noexcept { return team(SHMEM_TEAM_SHARED); }

  /// Makes an empty team, of which this PE is not a member.
  team() = default;
  /// Takes over `other`, which becomes empty.
  team(team&& other) noexcept
      : handle_(std::exchange(other.handle_, SHMEM_TEAM_INVALID)),
        split_(std::move(other.split_)) {}
  /// Takes over `other`, and destroys the team that this object held.
  team& operator=(team other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(split_, other.split_);
    return *this;
  }

  /// Destroys a team that split() has made, which is collective. For other teams it does nothing.
  /// A team that has containers lasts until the last of them is destroyed.
  ~team() = default;

  /// Tells whether this PE is a member.
  explicit operator bool() const noexcept { return handle_ != SHMEM_TEAM_INVALID; }
  /// Returns the rank of this PE, or -1 if it is not a member.
  int rank() const noexcept { return shmem_team_my_pe(handle_); }
  /// Returns the number of members, or -1 if this PE is not one of them.
  int size() const noexcept { return shmem_team_n_pes(handle_); }

  /// Returns a member's number in the job, as post() and ptr take it, or -1 if no member has
  /// `rank`.
  int pe(int rank) const noexcept {
    return shmem_team_translate_pe(handle_, rank, SHMEM_TEAM_WORLD);
  }

  /// Returns the handle for the C calls. This object still owns the team.
  shmem_team_t handle() const noexcept { return handle_; }

  /// Makes a team for each color, and returns the caller's. It is collective.
  /// @param color PEs that pass the same color form a team. A negative color gives an empty team.
  /// @param key Orders the members of the new team. Equal keys keep the order of this team.
  [[nodiscard]] team split(int color, int key = 0) const noexcept {
    constexpr const char* kCall = "pgas::team::split";
    shmem_team_t made = SHMEM_TEAM_INVALID;
    if (shmemx_team_split(enter(kCall), color, key, nullptr, 0, &made) != 0) {
      detail::fail(kCall, "a PE is in too many teams");
    }
    team result(made);
    if (result) result.split_ = std::make_shared<Split>(made);
    return result;
  }

  /// Completes this PE's puts, and waits for all members.
  ///
  /// Unlike quiesce(), it does not wait for the functions of post() and rpc().
  void barrier() const noexcept {
    shmem_team_t members = enter("pgas::team::barrier");
    shmem_quiet();
    shmem_team_sync(members);
  }

  /// Returns the `value` of the member whose rank is `root`. It is collective.
  ///
  /// The value may be of any type that post() can send.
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

  /// Overwrites `elements` with those of the member whose rank is `root`. It is collective.
  ///
  /// The elements are trivially copyable, and their number is the same on all members.
  template <class T, size_t Extent>
  void broadcast(std::span<T, Extent> elements, int root) const noexcept {
    detail::require_plain_data<T>();
    shmemx_broadcast(enter("pgas::team::broadcast"), elements.data(), elements.size_bytes(), root);
  }

  /// Combines the members' values in the order of their ranks, and returns the result to all.
  /// @param value A trivially copyable value.
  /// @param combine An associative function of two values, which may neither throw nor communicate.
  ///   The default adds them.
  template <class T, class Operator = std::plus<>>
  [[nodiscard]] T reduce(T value, Operator combine = {}) const noexcept {
    reduce(std::span(&value, 1), std::move(combine));
    return value;
  }

  /// Combines the members' arrays element by element, and overwrites each with the result.
  ///
  /// The number of elements is the same on all members. The rest is as for a single value.
  template <class T, size_t Extent, class Operator = std::plus<>>
  void reduce(std::span<T, Extent> elements, Operator combine = {}) const noexcept {
    detail::require_plain_data<T>();
    shmemx_reduce(enter("pgas::team::reduce"), elements.data(), elements.data(), elements.size(),
                  sizeof(T), combine_arrays<T, Operator>, &combine);
  }

 private:
  friend team detail::share(const team& original) noexcept;

  // Owns a team that split() has made.
  class Split {
   public:
    explicit Split(shmem_team_t handle) noexcept : handle_(handle) {}
    Split(const Split&) = delete;
    Split& operator=(const Split&) = delete;
    ~Split() {
      if (!lifetime_.ends_in_order()) return;
      detail::progress("pgas::~team");
      shmem_team_destroy(handle_);
    }

   private:
    shmem_team_t handle_;
    detail::Lifetime lifetime_;
  };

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
  std::shared_ptr<Split> split_;
};

inline team detail::share(const team& original) noexcept {
  team second(original.handle_);
  second.split_ = original.split_;
  return second;
}

}  // namespace pgas
