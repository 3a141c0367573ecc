// The proxy that stands for an element in any PE's memory.
#pragma once

#include <shmemx.h>

#include <type_traits>
#include <utility>

#include "codecs.hpp"
#include "error.hpp"

namespace pgas::detail {

// Stands beside the operators of shmemx_scatter_update(), which adds the negation.
inline constexpr int kSubtract = -1;

template <class T>
constexpr void refuse_named_element() noexcept {
  static_assert(kNever<T>,
                "pgas: *p and p[i] stand for the element, and hold no copy of it, so they may not "
                "be kept under a name. Give the variable the element's type, in place of auto");
}

template <class T, class Access>
class Element;

// Reads an element that stands where a number should, as in a[b[i]] or a[i] += b[j].
template <class T>
auto plain(T&& value) noexcept {
  if constexpr (kIsA<std::remove_cvref_t<T>, Element>) {
    return static_cast<typename std::remove_cvref_t<T>::Value>(std::forward<T>(value));
  } else {
    return value;
  }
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
  void operator+=(auto&& operand) const&& noexcept {
    update<SHMEMX_ADD>(plain(decltype(operand)(operand)));
  }
  void operator-=(auto&& operand) const&& noexcept {
    update<kSubtract>(plain(decltype(operand)(operand)));
  }
  void operator*=(auto&& operand) const&& noexcept {
    update<SHMEMX_MULTIPLY>(plain(decltype(operand)(operand)));
  }
  void operator/=(auto&& operand) const&& noexcept {
    update<SHMEMX_DIVIDE>(plain(decltype(operand)(operand)));
  }
  void operator&=(auto&& operand) const&& noexcept {
    update<SHMEMX_AND>(plain(decltype(operand)(operand)));
  }
  void operator|=(auto&& operand) const&& noexcept {
    update<SHMEMX_OR>(plain(decltype(operand)(operand)));
  }
  void operator^=(auto&& operand) const&& noexcept {
    update<SHMEMX_XOR>(plain(decltype(operand)(operand)));
  }
  void min(auto&& operand) const&& noexcept {
    update<SHMEMX_MIN>(plain(decltype(operand)(operand)));
  }
  void max(auto&& operand) const&& noexcept {
    update<SHMEMX_MAX>(plain(decltype(operand)(operand)));
  }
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

  template <int Op>
  void update(auto operand) const noexcept {
    static_assert(!std::is_const_v<T>, "pgas: a const element cannot be changed");
    access_.template update<Op>(operand);
  }

  Access access_;
};

template <class T, class Access>
struct Codec<Element<T, Access>> {
  static void write(Writer& /*out*/, const Element<T, Access>& /*element*/) {
    static_assert(kNever<T>,
                  "pgas: p[i] is a proxy, which cannot be sent. Convert it to the element's type");
  }
  static std::remove_const_t<T> read(Reader& in) { return in.read<T>(); }
};

}  // namespace pgas::detail
