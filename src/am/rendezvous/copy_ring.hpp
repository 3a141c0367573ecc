#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <span>

#include "core/bytes.hpp"

namespace pgas::am {

// A sender's ring in shared memory, through which it copies one private payload at a time while it
// waits for the FIN. Two cores that copy side by side are three times as fast as the kernel.
//
// It is only a help: what is not in the ring in time, the receiver reads itself, and the sender
// skips. Positions count from the start of the payload.
class CopyRing {
 public:
  // The receiver reads so much itself, while the sender gets ahead.
  static constexpr size_t kHeadStart = 16 * kKiB;

  // ---- For the sender ----

  // It comes before the ReadyToSend.
  void begin() noexcept {
    filled_.store(kHeadStart, std::memory_order_relaxed);
    taken_.store(kHeadStart, std::memory_order_relaxed);
  }

  // Copies one chunk, and returns false if there is none left or no room.
  bool fill(std::span<const std::byte> payload) noexcept {
    const size_t taken = taken_.load(std::memory_order_acquire);
    const size_t at = std::max(filled_.load(std::memory_order_relaxed), taken);
    const size_t bytes = std::min({kChunkBytes, payload.size() - at, until_wrap(at)});
    if (bytes == 0 || at + bytes > taken + bytes_.size()) return false;
    copy(&bytes_[at % bytes_.size()], payload.subspan(at, bytes));
    filled_.store(at + bytes, std::memory_order_release);
    return true;
  }

  // ---- For the receiver, which goes through the payload in order ----

  // `at` is past the head start.
  bool has(size_t at) const noexcept { return filled_.load(std::memory_order_acquire) > at; }

  // Once it has `at`: fills some of `dest` from there, and returns how much.
  size_t take(size_t at, std::span<std::byte> dest) noexcept {
    const size_t bytes = std::min(
        {kChunkBytes, dest.size(), filled_.load(std::memory_order_acquire) - at, until_wrap(at)});
    copy(dest.data(), {&bytes_[at % bytes_.size()], bytes});
    pass(at + bytes);
    return bytes;
  }

  // The receiver needs nothing before `at` any more.
  void pass(size_t at) noexcept {
    taken_.store(std::max(at, kHeadStart), std::memory_order_release);
  }

 private:
  static constexpr size_t kChunkBytes = 32 * kKiB;

  // If GCC knew the bound on the size, it would use a string instruction that takes twice as long.
  static void copy(std::byte* dest, std::span<const std::byte> source) noexcept {
    size_t bytes = source.size();
    asm("" : "+r"(bytes));
    std::memcpy(dest, source.data(), bytes);
  }

  size_t until_wrap(size_t at) const noexcept { return bytes_.size() - at % bytes_.size(); }

  alignas(2 * kCacheLine) std::atomic<size_t> filled_;
  alignas(2 * kCacheLine) std::atomic<size_t> taken_;
  alignas(4 * kKiB) std::array<std::byte, 8 * kChunkBytes> bytes_;
};

}  // namespace pgas::am
