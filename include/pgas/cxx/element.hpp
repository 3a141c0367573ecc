// The proxy that stands for an element in any PE's memory.
#pragma once

#include <shmemx.h>

#include <cstdint>
#include <type_traits>
#include <utility>

#include "error.hpp"

namespace pgas::detail {

template <class T>
constexpr void refuse_named_element() noexcept {
  static_assert(kNever<T>,
                "pgas: *p and p[i] stand for the element, and hold no copy of it, so they may not "
                "be kept under a name. Give the variable the element's type, in place of auto");
}

// What *p and p[i] yield, for a ptr or an array. `Access` loads and stores the element, and for an
// array it also updates it.
//
// Only the temporary works, which is const. A variable of this type would pass for a copy of the
// value, and yet follow the element's later changes. It is an lvalue or, in a return statement, an
// rvalue that is not const.
template <class T, class Access>
class Element {
 public:
  using Value = std::remove_const_t<T>;

  explicit Element(Access access) noexcept : access_(access) {}
  Element(const Element&) = default;

  operator Value() const&& noexcept { return load(); }
  operator Value() const& noexcept { return refuse(); }
  operator Value() && noexcept { return refuse(); }

  // NOLINTBEGIN(bugprone-unhandled-self-assignment): they assign to the element.
  const Element&& operator=(const Value& value) const&& noexcept requires(!std::is_const_v<T>) {
    access_.store(value);
    return std::move(*this);
  }
  const Element&& operator=(const Element&& other) const&& noexcept {
    return std::move(*this) = other.load();
  }
  void operator=(const Element& other) const&& noexcept { other.refuse(); }
  void operator=(const Value& /*value*/) const& noexcept { refuse(); }
  // NOLINTEND(bugprone-unhandled-self-assignment)

  // These return nothing, as the new value is not known until the owner's node has made it.
  void operator+=(const Value& operand) const&& noexcept { update<SHMEMX_ADD>(operand); }
  void operator-=(const Value& operand) const&& noexcept { update<SHMEMX_ADD>(negated(operand)); }
  void operator*=(const Value& operand) const&& noexcept { update<SHMEMX_MULTIPLY>(operand); }
  void operator/=(const Value& operand) const&& noexcept { update<SHMEMX_DIVIDE>(operand); }
  void operator&=(const Value& operand) const&& noexcept { update<SHMEMX_AND>(operand); }
  void operator|=(const Value& operand) const&& noexcept { update<SHMEMX_OR>(operand); }
  void operator^=(const Value& operand) const&& noexcept { update<SHMEMX_XOR>(operand); }
  void min(const Value& operand) const&& noexcept { update<SHMEMX_MIN>(operand); }
  void max(const Value& operand) const&& noexcept { update<SHMEMX_MAX>(operand); }
  void operator++() const&& noexcept { std::move(*this) += 1; }
  void operator--() const&& noexcept { std::move(*this) -= 1; }
  void operator++(int) const&& noexcept { std::move(*this) += 1; }
  void operator--(int) const&& noexcept { std::move(*this) -= 1; }

 private:
  Value load() const noexcept { return static_cast<Value>(access_.load()); }
  Value refuse() const noexcept {
    refuse_named_element<T>();
    return load();
  }

  static Value negated(Value operand) noexcept {
    if constexpr (std::is_integral_v<Value>) {
      return static_cast<Value>(0 - static_cast<uint64_t>(operand));  // Even the lowest number.
    } else {
      return -operand;
    }
  }

  template <int Op>
  void update(const Value& operand) const noexcept {
    static_assert(!std::is_const_v<T>, "pgas: a const element cannot be changed");
    access_.template update<Op>(operand);
  }

  Access access_;
};

}  // namespace pgas::detail
