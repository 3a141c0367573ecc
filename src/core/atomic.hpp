#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <type_traits>

namespace pgas {

enum class AtomicOp : uint8_t {
  kFetch,
  kSet,
  kSwap,
  kCompareSwap,
  kAdd,
  kAnd,
  kOr,
  kXor,
  kAddFloating
};

// The unsigned integer that carries a T's bits through an atomic operation.
template <class T>
using WordOf = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

// Performs an operation with the CPU and returns the old value, except for kSet.
template <class Word>
[[gnu::always_inline]] inline Word apply(AtomicOp op, void* target, Word operand,
                                         Word expected = 0) noexcept {
  constexpr auto kOrder = std::memory_order_acq_rel;
  const std::atomic_ref word(*static_cast<Word*>(target));
  switch (op) {
    case AtomicOp::kFetch:
      return word.load(std::memory_order_acquire);
    case AtomicOp::kSet:
      word.store(operand, std::memory_order_release);
      return 0;
    case AtomicOp::kSwap:
      return word.exchange(operand, kOrder);
    case AtomicOp::kCompareSwap:
      word.compare_exchange_strong(expected, operand, kOrder);
      return expected;
    case AtomicOp::kAdd:
      return word.fetch_add(operand, kOrder);
    case AtomicOp::kAnd:
      return word.fetch_and(operand, kOrder);
    case AtomicOp::kOr:
      return word.fetch_or(operand, kOrder);
    case AtomicOp::kXor:
      return word.fetch_xor(operand, kOrder);
    case AtomicOp::kAddFloating: {
      using Floating = std::conditional_t<sizeof(Word) == 4, float, double>;
      const std::atomic_ref number(*static_cast<Floating*>(target));
      return std::bit_cast<Word>(number.fetch_add(std::bit_cast<Floating>(operand), kOrder));
    }
  }
  __builtin_unreachable();
}

// An operation on a word of 4 or 8 bytes, in the form that the network carries.
struct Atomic {
  AtomicOp op;
  uint8_t bytes;
  uint64_t operand;
  uint64_t expected;

  template <class Word>
  static constexpr Atomic of(AtomicOp op, Word operand, Word expected = 0) noexcept {
    return {op, sizeof(Word), operand, expected};
  }

  // Stores the old value, of `bytes` bytes, in `fetched` unless that is null.
  void apply_to(void* target, void* fetched) const noexcept {
    bytes == 4 ? apply_as<uint32_t>(target, fetched) : apply_as<uint64_t>(target, fetched);
  }

 private:
  template <class Word>
  void apply_as(void* target, void* fetched) const noexcept {
    const Word old = apply(op, target, static_cast<Word>(operand), static_cast<Word>(expected));
    if (fetched != nullptr) __builtin_memcpy(fetched, &old, sizeof old);
  }
};

// A get is over when it returns, so a weakly ordered CPU may not let later accesses pass its loads.
[[gnu::always_inline]] inline void complete_loads() noexcept {
  std::atomic_thread_fence(std::memory_order_acquire);
}

// Reads a variable that other PEs write, and with it all that they ordered before the write.
template <class T>
T load_acquire(const T* variable) noexcept {
  return __atomic_load_n(variable, __ATOMIC_ACQUIRE);
}

}  // namespace pgas
