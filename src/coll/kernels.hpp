// The arithmetic of reductions, with the type erased so that the algorithms exist once.
#pragma once

#include <cstddef>
#include <cstring>
#include <type_traits>

namespace pgas::coll {

// One of the standard's operators, or one of the program's.
struct Operator {
  // result[i] = left[i] op right[i]. `result` may be `left`, and with a kernel also `right`.
  void combine(void* result, const void* left, const void* right, size_t count) const {
    if (kernel != nullptr) return kernel(result, left, right, count);
    if (result != left) std::memcpy(result, left, count * element_bytes);
    accumulate(result, right, count, user);
  }

  // right[i] = left[i] op right[i]. It may change `left`.
  void combine_from_left(void* left, void* right, size_t count) const {
    if (kernel != nullptr) return kernel(right, left, right, count);
    accumulate(left, right, count, user);
    std::memcpy(right, left, count * element_bytes);
  }

  size_t element_bytes = 1;
  void (*kernel)(void* result, const void* left, const void* right,
                 size_t count) noexcept = nullptr;
  void (*accumulate)(void* left, const void* right, size_t count, void* user) = nullptr;
  void* user = nullptr;
};

// Integers wrap around, as users of the standard expect: signed overflow would be undefined.
template <class T>
constexpr auto wrapping(T value) noexcept {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::make_unsigned_t<std::common_type_t<T, int>>>(value);
  } else {
    return value;
  }
}

// A comparison with a NaN is false, so Max and Min keep one on the left, and test for one on the
// right.
template <class T>
constexpr bool is_nan(T value) noexcept {
  if constexpr (std::is_floating_point_v<T>) return __builtin_isnan(value);
  return false;
}

// clang-format off
struct And { static auto of(auto a, auto b) noexcept { return a & b; } };
struct Or { static auto of(auto a, auto b) noexcept { return a | b; } };
struct Xor { static auto of(auto a, auto b) noexcept { return a ^ b; } };
struct Max { static auto of(auto a, auto b) noexcept { return a < b || is_nan(b) ? b : a; } };
struct Min { static auto of(auto a, auto b) noexcept { return b < a || is_nan(b) ? b : a; } };
struct Sum { static auto of(auto a, auto b) noexcept { return wrapping(a) + wrapping(b); } };
struct Product { static auto of(auto a, auto b) noexcept { return wrapping(a) * wrapping(b); } };
// clang-format on

// Inlined into each version below, where it is compiled for that one's instructions.
template <class Op, class T>
[[gnu::always_inline]] inline void combine_each(void* result, const void* left, const void* right,
                                                size_t count) noexcept {
#pragma omp simd
  for (size_t i = 0; i < count; ++i) {
    static_cast<T*>(result)[i] =
        static_cast<T>(Op::of(static_cast<const T*>(left)[i], static_cast<const T*>(right)[i]));
  }
}

#ifdef __x86_64__
template <class Op, class T>
[[gnu::target("avx2")]] void combine_with_avx2(void* result, const void* left, const void* right,
                                               size_t count) noexcept {
  combine_each<Op, T>(result, left, right, count);
}

template <class Op, class T>
[[gnu::target("avx512f,avx512bw,avx512dq")]] void combine_with_avx512(void* result,
                                                                      const void* left,
                                                                      const void* right,
                                                                      size_t count) noexcept {
  combine_each<Op, T>(result, left, right, count);
}
#endif

// Elements are independent, so every version gives the same bits.
template <class Op, class T>
void combine(void* result, const void* left, const void* right, size_t count) noexcept {
#ifdef __x86_64__
  constexpr size_t kWorthWideVectors = 256 / sizeof(T);
  if constexpr (std::is_arithmetic_v<T> && sizeof(T) <= sizeof(double)) {
    if (count >= kWorthWideVectors && __builtin_cpu_supports("avx2")) {
      const bool widest = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
      return (widest ? combine_with_avx512<Op, T> : combine_with_avx2<Op, T>)(result, left, right,
                                                                              count);
    }
  }
#endif
  combine_each<Op, T>(result, left, right, count);
}

template <class Op, class T>
inline constexpr Operator kOperator{sizeof(T), combine<Op, T>};

}  // namespace pgas::coll
