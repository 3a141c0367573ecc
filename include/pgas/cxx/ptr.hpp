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

template <class T>
constexpr void refuse_named_element() noexcept {
  static_assert(kNever<T>,
                "pgas: *p and p[i] stand for the element, and hold no copy of it, so they may not "
                "be kept under a name. Give the variable the element's type, in place of auto");
}

// What *p and p[i] yield. Reading and assigning are complete when they return.
//
// Only the temporary works, which is const. A variable of this type would pass for a copy of the
// value, and yet follow the element's later changes. It is an lvalue or, in a return statement, an
// rvalue that is not const.
template <class T>
class Element {
 public:
  using Value = std::remove_const_t<T>;

  Element(Place array, ptrdiff_t index) noexcept : array_(array), index_(index) {
    require_plain_data<T>();
  }
  Element(const Element&) = default;

  operator Value() const&& noexcept { return load(); }
  operator Value() const& noexcept { return refuse(); }
  operator Value() && noexcept { return refuse(); }

  // NOLINTBEGIN(bugprone-unhandled-self-assignment): they assign to the element.
  const Element&& operator=(const Value& value) const&& noexcept requires(!std::is_const_v<T>) {
    if (std::byte* base = runtime.segment_bases[array_.segment]) [[likely]] {
      *in(base) = value;
    } else {
      store(portable(), value, array_.pe());
    }
    return std::move(*this);
  }
  const Element&& operator=(const Element&& other) const&& noexcept {
    return std::move(*this) = other.load();
  }
  void operator=(const Element& other) const&& noexcept { other.refuse(); }
  void operator=(const Value& /*value*/) const& noexcept { refuse(); }
  // NOLINTEND(bugprone-unhandled-self-assignment)

 private:
  Value load() const noexcept {
    if (std::byte* base = runtime.segment_bases[array_.segment]) [[likely]]
      return *in(base);
    return fetch(portable(), array_.pe());
  }
  Value refuse() const noexcept {
    refuse_named_element<T>();
    return load();
  }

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
  [[gnu::noinline]] static void store(T* dest, Value value, int pe) noexcept {
    shmem_putmem(dest, &value, sizeof value, pe);
    shmem_pe_quiet(&pe, 1);
  }

  Place array_;
  ptrdiff_t index_;
};

}  // namespace detail

// Points into the memory of any PE. Its bits mean the same on all, so it can be sent or stored.
template <class T>
class ptr {
 public:
  ptr() = default;
  ptr(std::nullptr_t) noexcept {}
  explicit ptr(detail::Place place) noexcept : place_(place) {}

  // `address` is in symmetric memory, or in memory that the caller has allocated or registered with
  // <shmemx.h>, in which case `pe` is the caller.
  ptr(T* address, int pe) noexcept {
    detail::require_pe("pgas::ptr", pe);
    if (address == nullptr) return;
    place_ = detail::Place::of(shmemx_portable_address(address), pe);
    if (!*this) detail::fail("pgas::ptr", "the address is not in memory that other PEs can reach");
  }

  operator ptr<const T>() const noexcept requires(!std::is_const_v<T>) {
    return ptr<const T>(place_);
  }

  explicit operator bool() const noexcept { return place_.portable != 0; }
  int pe() const noexcept { return place_.pe(); }

  // For the C calls, together with pe().
  T* address() const noexcept { return reinterpret_cast<T*>(place_.portable); }

  // A plain pointer, or null if loads and stores do not reach that PE.
  T* local() const noexcept { return static_cast<T*>(shmem_ptr(address(), pe())); }

  const detail::Element<T> operator*() const noexcept { return {place_, 0}; }
  const detail::Element<T> operator[](std::integral auto index) const noexcept {
    return {place_, static_cast<ptrdiff_t>(index)};
  }

  ptr& operator+=(std::integral auto count) noexcept {
    place_.portable += static_cast<uintptr_t>(count) * sizeof(T);
    return *this;
  }
  ptr& operator-=(std::integral auto count) noexcept {
    return *this += -static_cast<ptrdiff_t>(count);
  }
  ptr& operator++() noexcept { return *this += 1; }
  ptr& operator--() noexcept { return *this -= 1; }
  ptr operator++(int) noexcept { return ++*this - 1; }
  ptr operator--(int) noexcept { return --*this + 1; }
  ptr operator+(std::integral auto count) const noexcept { return ptr(*this) += count; }
  ptr operator-(std::integral auto count) const noexcept { return ptr(*this) -= count; }
  ptrdiff_t operator-(ptr other) const noexcept { return address() - other.address(); }

  auto operator<=>(const ptr&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm.

 private:
  detail::Place place_;
};

}  // namespace pgas
