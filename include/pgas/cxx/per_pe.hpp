#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <utility>

#include "archives.hpp"
#include "calls.hpp"
#include "error.hpp"
#include "lifetime.hpp"
#include "lockstep.hpp"
#include "type_name.hpp"

namespace pgas {

template <class T>
class per_pe;

namespace detail {

// Where messages find per_pe objects. All PEs make them in one order, so they agree on the places.
class [[gnu::visibility("default")]] Listing {
 public:
  explicit Listing(void* object) noexcept
      : place_(static_cast<size_t>(std::ranges::find(objects_, nullptr) - objects_.begin())) {
    if (place_ == objects_.size()) {
      fail("pgas::per_pe", "at most " + std::to_string(place_) + " can exist at once");
    }
    objects_[place_] = object;
  }
  Listing(const Listing&) = delete;
  Listing& operator=(const Listing&) = delete;
  ~Listing() { objects_[place_] = nullptr; }

  size_t place() const noexcept { return place_; }

  static void* at(size_t place) noexcept {
    if (objects_[place] == nullptr) Lifetime::refuse_to_go_on();
    return objects_[place];
  }

 private:
  static inline constinit std::array<void*, 4096> objects_{};

  size_t place_;
};

// As an argument, it arrives as the target's T.
template <class T>
struct PartOf {
  const per_pe<T>& whole;
};

}  // namespace detail

/// An object that has one part on each PE, for remote calls to work on.
///
/// All PEs must make and destroy it together. Both steps wait as quiesce() does, so no call arrives
/// too early or too late. As an argument of pgas::post() or pgas::rpc(), it arrives as a reference
/// to the target's own per_pe. Up to 4,096 can exist at once.
///
/// @tparam T The type of a part. It is never sent, so it may be any type.
///
/// @code{.cpp}
/// pgas::per_pe<std::vector<int>> visitors;
/// visitors.post(0, [](std::vector<int>& list, int pe) { list.push_back(pe); }, pgas::my_pe());
/// pgas::quiesce();
/// if (pgas::my_pe() == 0) assert(std::ssize(*visitors) == pgas::n_pes());
/// @endcode
/// @ingroup cxx
template <class T>
class per_pe {
 public:
  /// Constructs this PE's part from the arguments, which may differ between PEs. It is collective.
  template <class... Arguments>
  explicit per_pe(Arguments&&... arguments) requires std::is_constructible_v<T, Arguments...>
      : part_(std::forward<Arguments>(arguments)...) {
    detail::Lockstep::meet("pgas::per_pe", "making a per_pe<" + detail::name_of_type<T>() + ">");
  }

  /// A per_pe cannot be copied or moved.
  per_pe(const per_pe&) = delete;
  /// A per_pe cannot be assigned.
  per_pe& operator=(const per_pe&) = delete;

  /// Waits for all calls, and then destroys this PE's part. It is collective.
  ~per_pe() {
    if (!lifetime_.ends_in_order()) return;
    detail::Lockstep::meet("pgas::~per_pe",
                           "destroying per_pe number " + std::to_string(listing_.place()));
  }

  /// Returns this PE's part.
  T& operator*() noexcept { return part_; }
  /// Returns this PE's part.
  const T& operator*() const noexcept { return part_; }
  /// Reaches a member of this PE's part.
  T* operator->() noexcept { return &part_; }
  /// Reaches a member of this PE's part.
  const T* operator->() const noexcept { return &part_; }

  /// Acts as pgas::post(), and passes the target's part to the function as a first argument, `T&`.
  template <class Function, class... Arguments>
  void post(int pe, const Function& function, const Arguments&... arguments) const {
    pgas::post(pe, function, detail::PartOf<T>{*this}, arguments...);
  }

  /// Acts as pgas::rpc(), and passes the target's part to the function as a first argument, `T&`.
  template <class Function, class... Arguments>
  auto rpc(int pe, const Function& function, const Arguments&... arguments) const {
    return pgas::rpc(pe, function, detail::PartOf<T>{*this}, arguments...);
  }

 private:
  friend detail::Codec<per_pe>;

  mutable T part_;  // Other PEs change it, even if this PE's object is const.
  detail::Listing listing_{this};
  detail::Lifetime lifetime_;
};

namespace detail {

template <class T>
struct Codec<per_pe<T>> {
  static void write(Writer& out, const per_pe<T>& object) { out(object.listing_.place()); }
  static per_pe<T>& read(Reader& in) {
    return *static_cast<per_pe<T>*>(Listing::at(in.read<size_t>()));
  }
};

template <class T>
struct Codec<PartOf<T>> {
  static void write(Writer& out, PartOf<T> part) { out(part.whole); }
  static T& read(Reader& in) { return *in.read<per_pe<T>>(); }
};

}  // namespace detail
}  // namespace pgas
