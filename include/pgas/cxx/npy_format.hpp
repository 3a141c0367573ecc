// NumPy's .npy format, as numpy.lib.format describes it: a magic string, a version, the length of
// the header, a Python dictionary, and then the elements.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <type_traits>

#include "descriptor.hpp"

namespace pgas::detail::npy {

// ---- Types ----

struct Dtype {
  char kind;
  size_t bytes;
  const char* numpy_name;
  const char* cxx_name;

  std::string code() const { return kind + std::to_string(bytes); }
};

inline constexpr std::array<Dtype, 13> kDtypes = {{
    {'b', 1, "bool", "bool"},
    {'i', 1, "int8", "int8_t"},
    {'i', 2, "int16", "int16_t"},
    {'i', 4, "int32", "int32_t"},
    {'i', 8, "int64", "int64_t"},
    {'u', 1, "uint8", "uint8_t"},
    {'u', 2, "uint16", "uint16_t"},
    {'u', 4, "uint32", "uint32_t"},
    {'u', 8, "uint64", "uint64_t"},
    {'f', 4, "float32", "float"},
    {'f', 8, "float64", "double"},
    {'c', 8, "complex64", "std::complex<float>"},
    {'c', 16, "complex128", "std::complex<double>"},
}};

template <class T>
constexpr char kind_of() noexcept {
  if (std::is_same_v<T, bool>) return 'b';
  if (std::is_integral_v<T>) return std::is_signed_v<T> ? 'i' : 'u';
  if (std::is_same_v<T, float> || std::is_same_v<T, double>) return 'f';
  if (std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>) return 'c';
  return '\0';
}

template <class T>
const Dtype& dtype_of() noexcept {
  constexpr auto kFound = std::ranges::find_if(kDtypes, [](const Dtype& dtype) {
    return dtype.kind == kind_of<T>() && dtype.bytes == sizeof(T);
  });
  static_assert(kFound != kDtypes.end(),
                "pgas: the elements of a .npy file must be bool, integers of up to 64 bits, float, "
                "double, std::complex<float> or std::complex<double>");
  return *kFound;
}

inline constexpr char kOwnOrder = std::endian::native == std::endian::little ? '<' : '>';
inline constexpr char kOtherOrder = kOwnOrder == '<' ? '>' : '<';

// Turns a file's bytes into those of valid elements. NumPy too takes any byte but 0 as true.
template <class T>
void decode(std::span<std::byte> bytes, bool is_swapped) noexcept {
  if constexpr (std::is_same_v<T, bool>) {
    for (std::byte& byte : bytes) byte = std::byte{byte != std::byte{0}};
  } else if (is_swapped) {
    constexpr size_t kWord = kind_of<T>() == 'c' ? sizeof(T) / 2 : sizeof(T);
    for (size_t at = 0; at < bytes.size(); at += kWord) {
      std::ranges::reverse(bytes.subspan(at, kWord));
    }
  }
}

// ---- Writing a header ----

inline constexpr std::string_view kMagic = "\x93NUMPY";
inline constexpr size_t kLengthAt = kMagic.size() + 2;  // After the major and minor version.

// Returns all that precedes the elements, in version 1.0.
inline std::string make_header(const Dtype& dtype, size_t count) {
  constexpr size_t kAlignment = 64;
  std::string text = "{'descr': '";
  text += dtype.bytes == 1 ? '|' : kOwnOrder;
  text += dtype.code() + "', 'fortran_order': False, 'shape': (" + std::to_string(count) + ",), }";
  while ((kLengthAt + 2 + text.size() + 1) % kAlignment != 0) text += ' ';
  text += '\n';
  std::string header(kMagic);
  header += {'\1', '\0', static_cast<char>(text.size()), static_cast<char>(text.size() >> 8)};
  return header + text;
}

// ---- Reading a header ----

struct Shape {
  uint64_t count = 1;
  size_t long_dimensions = 0;  // Those that are longer than 1.
};

struct Dictionary {
  std::string_view descr;
  bool is_fortran_order;
  Shape shape;
};

// Knows as much of Python's literals as the header of an array of numbers needs.
class DictionaryParser {
 public:
  explicit DictionaryParser(std::string_view text) noexcept : text_(text), rest_(text) {}

  Dictionary parse() {
    std::optional<std::string_view> descr;
    std::optional<bool> is_fortran_order;
    std::optional<Shape> shape;
    expect("{");
    sequence("}", [&] {
      const std::string_view key = string();
      expect(":");
      if (key == "descr" && !descr) {
        if (accept("["))
          throw FileError("the file has a structured dtype. Save each field by itself");
        descr = string();
      } else if (key == "fortran_order" && !is_fortran_order) {
        is_fortran_order = boolean();
      } else if (key == "shape" && !shape) {
        shape = tuple();
      } else {
        throw FileError("the header has an unknown or repeated key '" + std::string(key) + "'");
      }
    });
    skip_spaces();
    if (!rest_.empty()) refuse("nothing after the dictionary");
    if (!descr || !is_fortran_order || !shape) {
      throw FileError("the header lacks one of 'descr', 'fortran_order' and 'shape'");
    }
    return {*descr, *is_fortran_order, *shape};
  }

 private:
  void skip_spaces() noexcept {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool accept(std::string_view token) noexcept {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(const char* token) {
    if (!accept(token)) refuse(std::string("'") + token + "'");
  }

  // Reads items and their commas up to `close`. The last comma is optional.
  void sequence(const char* close, auto read_item) {
    while (!accept(close)) {
      read_item();
      if (!accept(",")) return expect(close);
    }
  }

  // Only short and printable strings are taken, so that a message can quote them.
  std::string_view string() {
    constexpr size_t kLongest = 40;
    const char quote = accept("'") ? '\'' : accept("\"") ? '"' : '\0';
    const std::string_view content = rest_.substr(0, rest_.find(quote));
    if (quote == '\0' || content.size() == rest_.size() || content.size() > kLongest ||
        !std::ranges::all_of(content, [](char byte) { return byte >= ' ' && byte <= '~'; })) {
      refuse("a short string");
    }
    rest_.remove_prefix(content.size() + 1);
    return content;
  }

  bool boolean() {
    if (accept("True")) return true;
    if (!accept("False")) refuse("True or False");
    return false;
  }

  Shape tuple() {
    Shape shape;
    expect("(");
    sequence(")", [&] {
      uint64_t length = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), length);
      if (error == std::errc::invalid_argument) refuse("the length of a dimension");
      if (error != std::errc() || __builtin_mul_overflow(shape.count, length, &shape.count)) {
        throw FileError("the shape is too large");
      }
      rest_.remove_prefix(static_cast<size_t>(end - rest_.data()));
      accept("L");  // Python 2 wrote this suffix.
      if (length > 1) ++shape.long_dimensions;
    });
    return shape;
  }

  [[noreturn]] void refuse(const std::string& expected) const {
    throw FileError("the header is malformed: expected " + expected + " at its byte " +
                    std::to_string(text_.size() - rest_.size()));
  }

  std::string_view text_;
  std::string_view rest_;
};

// Returns whether the bytes must be swapped.
inline bool require_dtype(std::string_view descr, const Dtype& wanted) {
  const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  if (code == wanted.code()) return descr.front() == kOtherOrder;

  const auto found = std::ranges::find(kDtypes, code, &Dtype::code);
  const bool is_known = found != kDtypes.end();
  std::string cause = "the file has dtype '" + std::string(descr) + "'";
  if (is_known) cause += std::string(" (") + found->numpy_name + ")";
  cause += std::string(", but the array needs ") + wanted.numpy_name + ". ";
  cause += is_known ? std::string("Call read_npy<") + found->cxx_name + ">, or convert" : "Convert";
  throw FileError(cause + " the data in NumPy with astype('" + wanted.numpy_name + "')");
}

// Where a file has its elements.
struct Contents {
  uint64_t start;
  uint64_t count;
  bool is_swapped;
};

// Reads the header of a file of `size` bytes, and checks that all its elements are there.
inline Contents read_header(const Descriptor& file, uint64_t size, const Dtype& dtype) {
  // Only structured dtypes need a longer header than version 1.0 can have.
  constexpr uint64_t kLongestHeader = 0xFFFF;
  uint64_t offset = 0;
  const auto take = [&](uint64_t count) {
    if (count > size - offset) throw FileError("the file is truncated: it ends in its header");
    std::string bytes(count, '\0');
    file.read_at(offset, std::as_writable_bytes(std::span(bytes)));
    offset += count;
    return bytes;
  };
  const auto take_number = [&](size_t width) {
    const std::string bytes = take(width);
    uint64_t number = 0;
    while (width-- > 0) number = number << 8 | static_cast<unsigned char>(bytes[width]);
    return number;
  };

  if (!kMagic.starts_with(take(std::min<uint64_t>(kMagic.size(), size)))) {
    throw FileError("it is not a .npy file, as it does not start with NumPy's magic string");
  }
  const uint64_t major = take_number(1);
  const uint64_t minor = take_number(1);
  if (major < 1 || major > 3 || minor != 0) {
    throw FileError("the format's version is " + std::to_string(major) + "." +
                    std::to_string(minor) + ", but only 1.0, 2.0 and 3.0 can be read");
  }
  const uint64_t length = take_number(major == 1 ? 2 : 4);
  if (length > kLongestHeader) {
    throw FileError("the header is too long: it claims " + std::to_string(length) + " bytes");
  }
  const std::string text = take(length);
  const auto [descr, is_fortran_order, shape] = DictionaryParser(text).parse();

  const bool is_swapped = require_dtype(descr, dtype);
  if (is_fortran_order && shape.long_dimensions > 1) {
    throw FileError("the array is in Fortran order. Save it after numpy.ascontiguousarray()");
  }
  if (const uint64_t present = (size - offset) / dtype.bytes; present < shape.count) {
    throw FileError("the file is truncated: it has " + std::to_string(present) + " of " +
                    std::to_string(shape.count) + " elements");
  }
  return {offset, shape.count, is_swapped};
}

}  // namespace pgas::detail::npy
