// Turns values into the bytes of a message, and back. A Codec says how, for each kind of type.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <stdexcept>
#include <type_traits>

namespace pgas::detail {

template <class T>
struct Codec;

class Writer {
 public:
  Writer() noexcept {}  // NOLINT(modernize-use-equals-default): that might zero the buffer.
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  template <class... Values>
  void operator()(const Values&... values) {
    (Codec<Values>::write(*this, values), ...);
  }

  // Inlined, most copies have a constant size.
  [[gnu::always_inline]] void append(const void* source, size_t bytes) {
    std::memcpy(extend(bytes).data(), source, bytes);
  }

  std::span<std::byte> extend(size_t bytes) {
    if (bytes > capacity_ - size_) [[unlikely]]
      grow(bytes);
    size_ += bytes;
    return {start_ + size_ - bytes, bytes};
  }

  std::span<std::byte> bytes() const noexcept { return {start_, size_}; }
  void truncate(size_t size) noexcept { size_ = size; }

 private:
  static constexpr size_t kBytesOnTheStack = 1024;

  [[gnu::noinline]] void grow(size_t more) {
    capacity_ = std::max(2 * capacity_, size_ + more + kBytesOnTheStack);
    auto larger = std::make_unique_for_overwrite<std::byte[]>(capacity_);
    start_ = static_cast<std::byte*>(std::memcpy(larger.get(), start_, size_));
    on_the_heap_ = std::move(larger);
  }

  alignas(16) std::array<std::byte, kBytesOnTheStack> on_the_stack_;
  std::unique_ptr<std::byte[]> on_the_heap_;
  std::byte* start_ = on_the_stack_.data();
  size_t size_ = 0;
  size_t capacity_ = kBytesOnTheStack;
};

class Reader {
 public:
  Reader(const void* start, size_t bytes) noexcept
      : next_(static_cast<const std::byte*>(start)), end_(next_ + bytes) {}

  template <class T>
  decltype(auto) read() {
    return Codec<std::remove_cv_t<T>>::read(*this);
  }

  template <class... Values>
  void operator()(Values&... values) {
    ((values = read<Values>()), ...);
  }

  bool is_at_end() const noexcept { return next_ == end_; }

  const std::byte* take(size_t bytes) {
    if (bytes > static_cast<size_t>(end_ - next_)) [[unlikely]]
      refuse();
    next_ += bytes;
    return next_ - bytes;
  }

 private:
  [[noreturn, gnu::cold]] static void refuse() {
    throw std::length_error("a serialize function reads more than it has written");
  }

  const std::byte* next_;
  const std::byte* end_;
};

}  // namespace pgas::detail
