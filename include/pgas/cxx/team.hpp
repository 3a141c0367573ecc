#pragma once

#include <shmemx.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "codecs.hpp"
#include "collective_call.hpp"
#include "collectives.hpp"
#include "lifetime.hpp"
#include "parcels.hpp"
#include "ptr.hpp"
#include "runtime.hpp"

namespace pgas {

class team;

namespace detail {

// A second object for the same team, which keeps that team alive.
inline team share(const team& original) noexcept;

// Begins a collective call of another class or function on a team.
inline void require_member(const char* call, const team& members) noexcept;

}  // namespace detail

/// An ordered group of PEs, which make collective calls together.
///
/// Members are numbered from 0, and that number is a member's *rank*. All members must make the
/// collective calls in the same order, with the same root and type. A team can be moved but not
/// copied. Different threads may use different teams at once.
///
/// A value may be in any memory, and of any type that post() can send. As there, a string literal
/// or a string view arrives as a string, and a span as a vector. The job ends with a message if the
/// caller is not a member, if a root is out of range, or if an operator or a `serialize` function
/// throws.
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
  static team world() noexcept { return team(SHMEM_TEAM_WORLD, detail::TeamTags::kWorld); }
  /// Returns the team of the PEs that share memory with this one.
  static team node() noexcept { return team(SHMEM_TEAM_SHARED, detail::TeamTags::kNode); }

  /// Makes an empty team, of which this PE is not a member.
  team() = default;
  /// Takes over `other`, which becomes empty.
  team(team&& other) noexcept
      : handle_(std::exchange(other.handle_, SHMEM_TEAM_INVALID)),
        tag_(other.tag_),
        split_(std::move(other.split_)) {}
  /// Takes over `other`, and destroys the team that this object held.
  team& operator=(team other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(tag_, other.tag_);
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
    const Call call = enter("pgas::team::split", Call::kLibrary);
    shmem_team_t made = SHMEM_TEAM_INVALID;
    if (shmemx_team_split(handle_, color, key, nullptr, 0, &made) != 0) {
      call.refuse("a PE is in too many teams");
    }
    if (made == SHMEM_TEAM_INVALID) return {};
    team result(made, detail::TeamTags::agree(made));
    result.split_ = std::make_shared<Split>(made);
    return result;
  }

  /// Completes this PE's puts, and waits for all members.
  ///
  /// Unlike quiesce(), it does not wait for the functions of post() and rpc().
  void barrier() const noexcept {
    const Call call = enter("pgas::team::barrier", Call::kLibrary);
    shmem_quiet();
    shmem_team_sync(handle_);
  }

  /// Returns the `value` of the member whose rank is `root`. It is collective.
  template <class T>
  [[nodiscard]] detail::Sent<T> broadcast(const T& value, int root) const noexcept {
    if constexpr (detail::Bitwise<detail::Sent<T>>) {
      T result = value;
      broadcast(std::span(&result, 1), root);
      return result;
    } else {
      const Call call = enter<T>("pgas::team::broadcast", Call::kMessages, root);
      return detail::broadcast(call, value);
    }
  }

  /// Overwrites `elements` with those of the member whose rank is `root`. It is collective.
  ///
  /// The elements are trivially copyable, and their number is the same on all members.
  template <class T, size_t Extent>
  void broadcast(std::span<T, Extent> elements, int root) const noexcept {
    detail::require_plain_data<T>();
    const Call call = enter<T>("pgas::team::broadcast", Call::kLibrary, root);
    shmemx_broadcast(handle_, elements.data(), elements.size_bytes(), root);
  }

  /// Collects every member's `value` on the member whose rank is `root`. It is collective.
  /// @return The values in the order of their ranks on the root, and an empty vector elsewhere.
  template <class T>
  [[nodiscard]] std::vector<detail::Sent<T>> gather(const T& value, int root) const noexcept {
    const Call call = enter<T>("pgas::team::gather", Call::kMessages, root);
    return detail::gather(call, value);
  }

  /// Returns every member's `value` to all, in the order of their ranks. It is collective.
  template <class T>
  [[nodiscard]] std::vector<detail::Sent<T>> allgather(const T& value) const noexcept {
    const Call call = enter<T>("pgas::team::allgather", Call::kMessages);
    return detail::allgather(call, value);
  }

  /// Returns to each member the root's `values[rank()]`. It is collective.
  /// @param values On the root, one value for each member: any other number ends the job. On the
  ///   other members it is not read.
  /// @param root The rank of the member that has the values.
  template <class T>
  [[nodiscard]] detail::Sent<T> scatter(const std::vector<T>& values, int root) const noexcept {
    const Call call = enter<T>("pgas::team::scatter", Call::kMessages, root);
    return detail::scatter(call, values);
  }

  /// Sends `values[r]` to the member whose rank is `r`. It is collective.
  ///
  /// To send different amounts, make each value a vector, a span or a string. If its elements are
  /// trivially copyable, they go straight from the sender's memory into the result.
  /// @param values One value for each member: any other number ends the job. Functions that arrive
  ///   during the call must not change them.
  /// @return The values that the members have sent to this one, in the order of their ranks.
  template <class T>
  [[nodiscard]] std::vector<detail::Sent<T>> all_to_all(
      const std::vector<T>& values) const noexcept {
    const Call call = enter<T>("pgas::team::all_to_all", Call::kMessages);
    return detail::all_to_all(call, values);
  }

  /// Combines the members' values in the order of their ranks, and returns the result to all.
  /// @param value This member's operand.
  /// @param combine An associative function of two values, which need not commute, and may neither
  ///   throw nor communicate. The default adds them.
  template <class T, class Operator = std::plus<>>
  [[nodiscard]] detail::Sent<T> reduce(const T& value, Operator combine = {}) const noexcept {
    if constexpr (detail::Bitwise<detail::Sent<T>>) {
      T result = value;
      reduce(std::span(&result, 1), std::move(combine));
      return result;
    } else {
      const Call call = enter<T>("pgas::team::reduce", Call::kMessages);
      return detail::reduce(call, detail::local_copy(call, value), combine);
    }
  }

  /// Combines the members' arrays element by element, and overwrites each with the result.
  ///
  /// The elements are trivially copyable, and their number is the same on all members. The rest is
  /// as for a single value.
  template <class T, size_t Extent, class Operator = std::plus<>>
  void reduce(std::span<T, Extent> elements, Operator combine = {}) const noexcept {
    detail::require_plain_data<T>();
    const Call call = enter<T>("pgas::team::reduce", Call::kLibrary);
    detail::reduce_elements<T>(call, elements, combine);
  }

  /// Combines the values of ranks 0 to rank(), in that order. It is collective.
  ///
  /// The parameters are those of reduce().
  template <class T, class Operator = std::plus<>>
  [[nodiscard]] detail::Sent<T> inclusive_scan(const T& value,
                                               Operator combine = {}) const noexcept {
    const Call call = enter<T>("pgas::team::inclusive_scan", Call::kMessages);
    return detail::inclusive_scan(call, detail::local_copy(call, value), combine);
  }

  /// Combines `initial` and the values of the ranks below rank(), in that order. It is collective.
  /// @param value This member's operand, which only the higher ranks see.
  /// @param initial The first operand, and so the result of rank 0. Only that of rank 0 is read.
  /// @param combine As for reduce().
  template <class T, class Operator = std::plus<>>
  [[nodiscard]] detail::Sent<T> exclusive_scan(const T& value,
                                               detail::Sent<T> initial = detail::Sent<T>(),
                                               Operator combine = {}) const noexcept {
    const Call call = enter<T>("pgas::team::exclusive_scan", Call::kMessages);
    return detail::exclusive_scan(call, detail::local_copy(call, value), std::move(initial),
                                  combine);
  }

 private:
  using Call = detail::CollectiveCall;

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

  team(shmem_team_t handle, uint64_t tag) noexcept : handle_(handle), tag_(tag) {}

  // The result holds the call's detail::Statement, so keep it until the call is over.
  template <class T = std::byte>
  Call enter(const char* name, Call::Means means, int root = 0) const noexcept {
    return {name, detail::Signature::of<detail::Sent<T>>(name, root), means, handle_, tag_};
  }

  shmem_team_t handle_ = SHMEM_TEAM_INVALID;
  uint64_t tag_ = 0;
  std::shared_ptr<Split> split_;
};

inline void detail::require_member(const char* call, const team& members) noexcept {
  progress(call);
  if (!members) fail(call, "this PE is not a member of the team");
}

inline team detail::share(const team& original) noexcept {
  team second(original.handle_, original.tag_);
  second.split_ = original.split_;
  return second;
}

}  // namespace pgas
