// Test data that any PE can work out for any other, and comparisons that are quick to compile.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace pgas::test {

__extension__ using ComplexFloat = float _Complex;
__extension__ using ComplexDouble = double _Complex;

template <class T>
concept Complex = std::is_same_v<T, ComplexFloat> || std::is_same_v<T, ComplexDouble>;

template <Complex T>
T make_complex(double real, double imaginary) {
  T value{};
  __real__ value = real;
  __imag__ value = imaginary;
  return value;
}

// Seeds from 0 up are for ranks. This one is for elements that a call must leave alone.
inline constexpr int kGuardSeed = -1;

// Scrambles its arguments with the finalizer of SplitMix64.
constexpr uint64_t random_bits(int seed, size_t index) {
  uint64_t bits = (static_cast<uint64_t>(seed) << 32) + index + 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

// A finite value of either sign that uses the whole width of T.
template <class T>
T sample(int seed, size_t index = 0) {
  if constexpr (Complex<T>) {
    return make_complex<T>(sample<double>(seed, 2 * index), sample<double>(seed, 2 * index + 1));
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(static_cast<int64_t>(random_bits(seed, index))) / 0x1p60F;
  } else {
    return static_cast<T>(random_bits(seed, index));
  }
}

template <class T>
void fill_samples(T* elements, size_t count, int seed) {
  for (size_t index = 0; index < count; ++index) elements[index] = sample<T>(seed, index);
}

template <class T>
std::vector<T> samples(size_t count, int seed) {
  std::vector<T> elements(count);
  fill_samples(elements.data(), count, seed);
  return elements;
}

void report_mismatch(std::string_view what, size_t index, size_t count, const std::string& actual,
                     const std::string& expected);

template <class T>
[[gnu::noinline]] std::string describe(T value) {
  if constexpr (Complex<T>) {
    return describe(__real__ value) + " + " + describe(__imag__ value) + "i";
  } else {
    return std::to_string(value);
  }
}

template <class T>
void expect_elements(std::string_view what, const T* actual, const T* expected, size_t count) {
  for (size_t index = 0; index < count; ++index) {
    if (actual[index] != expected[index]) {
      report_mismatch(what, index, count, describe(actual[index]), describe(expected[index]));
      return;
    }
  }
}

template <class T>
void expect_elements(std::string_view what, const T* actual, const std::vector<T>& expected) {
  expect_elements(what, actual, expected.data(), expected.size());
}

template <class T>
void expect_value(std::string_view what, T actual, std::type_identity_t<T> expected) {
  expect_elements(what, &actual, &expected, 1);
}

}  // namespace pgas::test
