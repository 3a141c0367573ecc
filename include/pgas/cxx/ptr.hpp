#pragma once

#include <shmemx.h>

#include <array>
#include <bit>
#include <compare>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "element.hpp"
#include "error.hpp"
#include "runtime.hpp"

namespace pgas {
namespace detail {

// A byte of some PE's memory.
struct Place {
  uintptr_t segment = 0;  // The index in runtime.segment_bases, which includes the PE.
  uintptr_t portable = 0;

  static Place of(const void* portable, int pe) noexcept {
    return {static_cast<uintptr_t>(pe) * SHMEMX_SEGMENTS + SHMEMX_SEGMENT_OF(portable),
            reinterpret_cast<uintptr_t>(portable)};
  }

  int pe() const noexcept { return static_cast<int>(segment / SHMEMX_SEGMENTS); }

  auto operator<=>(const Place&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm.
};

template <class T>
constexpr void require_plain_data() noexcept {
  static_assert(std::is_trivially_copyable_v<T>,
                "pgas: other PEs copy this memory as bytes, so its type must be trivially "
                "copyable. Keep other types in a pgas::per_pe");
}

// Loads and stores an element for *p and p[i]. Both are complete when they return.
template <class T>
class PtrAccess {
 public:
  using Value = std::remove_const_t<T>;

  PtrAccess(Place array, ptrdiff_t index) noexcept : array_(array), index_(index) {
    require_plain_data<T>();
  }

  Value load() const noexcept {
    if (std::byte* base = runtime.segment_bases[array_.segment]) [[likely]]
      return *in(base);
    return fetch(portable(), array_.pe());
  }

  void store(const Value& value) const noexcept {
    if (std::byte* base = runtime.segment_bases[array_.segment]) [[likely]] {
      *in(base) = value;
    } else {
      send(portable(), value, array_.pe());
    }
  }

  template <int Op>
  void update(auto /*operand*/) const noexcept {
    static_assert(kNever<T>,
                  "pgas: an element of a ptr can only be read and assigned. To update it, use "
                  "pgas::atomic_ref, or keep it in a pgas::array");
  }

 private:
  T* in(std::byte* base) const noexcept {
    return reinterpret_cast<T*>(base + SHMEMX_OFFSET_OF(array_.portable)) + index_;
  }
  T* portable() const noexcept {
    return reinterpret_cast<T*>(array_.portable + static_cast<uintptr_t>(index_) * sizeof(T));
  }

  [[gnu::noinline]] static Value fetch(const T* source, int pe) noexcept {
    std::array<std::byte, sizeof(T)> bytes;
    shmem_getmem(&bytes, source, sizeof bytes, pe);
    return std::bit_cast<Value>(bytes);
  }
  [[gnu::noinline]] static void send(T* dest, Value value, int pe) noexcept {
    shmem_putmem(dest, &value, sizeof value, pe);
    shmem_pe_quiet(&pe, 1);
  }

  Place array_;
  ptrdiff_t index_;
};

}  // namespace detail

/// A pointer into the memory of any PE.
///
/// It means the same on every PE, so it can be sent or stored in shared data. Get one from
/// symmetric::on() or buffer::global().
///
/// Within a node, `*p` and `p[i]` are a load or a store. Between nodes each takes a round trip, and
/// is complete when it returns. They are not atomic: use atomic_ref for a word that another PE may
/// be changing. They yield a proxy that works only as a temporary, so write `int x = p[i]`. With
/// `auto x = p[i]`, using `x` does not compile.
///
/// @tparam T A trivially copyable type, which may be `const`.
/// @ingroup cxx
template <class T>
class ptr {
 public:
  /// Makes a null pointer.
  ptr() = default;
  /// Makes a null pointer.
  ptr(std::nullptr_t) noexcept {}
  /// @cond
  explicit ptr(detail::Place place) noexcept : place_(place) {}
  /// @endcond

  /// Makes a pointer from an address of the C interface. The job ends if an argument is not valid.
  /// @param address A symmetric address, a pointer to memory that the caller has from
  ///   shmemx_local_alloc() or has given to shmemx_register(), or null.
  /// @param pe The PE to point into. It is the caller, unless the address is symmetric.
  ptr(T* address, int pe) noexcept {
    detail::require_pe("pgas::ptr", pe);
    if (address == nullptr) return;
    place_ = detail::Place::of(shmemx_portable_address(address), pe);
    if (!*this) detail::fail("pgas::ptr", "the address is not in memory that other PEs can reach");
  }

  /// Converts to a pointer that can only read.
  operator ptr<const T>() const noexcept requires(!std::is_const_v<T>) {
    return ptr<const T>(place_);
  }

  /// Tells whether the pointer is not null.
  explicit operator bool() const noexcept { return place_.portable != 0; }
  /// Returns the PE that holds the element.
  int pe() const noexcept { return place_.pe(); }

  /// Returns the portable address, to pass to a C call along with pe(). It cannot be dereferenced.
  T* address() const noexcept { return reinterpret_cast<T*>(place_.portable); }

  /// Returns a plain pointer to the element, or null if loads and stores do not reach its PE.
  T* local() const noexcept { return static_cast<T*>(shmem_ptr(address(), pe())); }

  /// Returns a proxy that reads the element when converted to `T`, and writes it when assigned to.
  const detail::Element<T, detail::PtrAccess<T>> operator*() const noexcept { return (*this)[0]; }
  /// Returns a proxy for the element that is `index` places further on the same PE.
  const detail::Element<T, detail::PtrAccess<T>> operator[](
      std::integral auto index) const noexcept {
    return detail::Element<T, detail::PtrAccess<T>>({place_, static_cast<ptrdiff_t>(index)});
  }

  /// Moves forward by `count` elements, on the same PE.
  ptr& operator+=(std::integral auto count) noexcept {
    place_.portable += static_cast<uintptr_t>(count) * sizeof(T);
    return *this;
  }
  /// Moves back by `count` elements.
  ptr& operator-=(std::integral auto count) noexcept {
    return *this += -static_cast<ptrdiff_t>(count);
  }
  /// Moves to the next element.
  ptr& operator++() noexcept { return *this += 1; }
  /// Moves to the previous element.
  ptr& operator--() noexcept { return *this -= 1; }
  /// Moves to the next element, and returns the old pointer.
  ptr operator++(int) noexcept { return ++*this - 1; }
  /// Moves to the previous element, and returns the old pointer.
  ptr operator--(int) noexcept { return --*this + 1; }
  /// Returns a pointer that is `count` elements further.
  ptr operator+(std::integral auto count) const noexcept { return ptr(*this) += count; }
  /// Returns a pointer that is `count` elements earlier.
  ptr operator-(std::integral auto count) const noexcept { return ptr(*this) -= count; }
  /// Returns the distance in elements between two pointers into one array.
  ptrdiff_t operator-(ptr other) const noexcept { return address() - other.address(); }

  /// Compares pointers, first by their PEs and then by their places there.
  auto operator<=>(const ptr&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm.

 private:
  detail::Place place_;
};

}  // namespace pgas
