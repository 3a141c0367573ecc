#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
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
  // No CPU has an instruction for the rest, so they are loops of compare-and-swap.
  kAddFloating,
  kMultiply,
  kMultiplyFloating,
  kDivideSigned,
  kDivideUnsigned,
  kDivideFloating,
  kMinSigned,
  kMinUnsigned,
  kMinFloating,
  kMaxSigned,
  kMaxUnsigned,
  kMaxFloating
};

// The unsigned integer that carries a T's bits through an atomic operation.
template <class T>
using WordOf = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

// Replaces a word with change(word), both seen as a `Number`, and returns the old word.
template <class Number, class Word>
[[gnu::always_inline]] inline Word change_as(std::atomic_ref<Word> word, auto change) noexcept {
  Word old = word.load(std::memory_order_relaxed);
  while (!word.compare_exchange_weak(
      old, std::bit_cast<Word>(static_cast<Number>(change(std::bit_cast<Number>(old)))),
      std::memory_order_acq_rel, std::memory_order_relaxed)) {
  }
  return old;
}

template <class Word>
using FloatingOf = std::conditional_t<sizeof(Word) == 4, float, double>;

// For the operations after kAddFloating, which are too rare to deserve a copy in each caller.
template <class Word>
Word apply_rare(AtomicOp op, std::atomic_ref<Word> word, Word operand) noexcept;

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
    case AtomicOp::kAddFloating:
      if constexpr (sizeof(Word) >= sizeof(float)) {
        const auto addend = std::bit_cast<FloatingOf<Word>>(operand);
        return change_as<FloatingOf<Word>>(word, [=](auto sum) { return sum + addend; });
      }
      [[fallthrough]];
    default:
      return apply_rare(op, word, operand);
  }
}

// An operation on a word of 4 or 8 bytes, in the form that the network carries. One that needs the
// CPU may also have 1 or 2.
struct Atomic {
  AtomicOp op;
  uint8_t bytes;
  bool needs_cpu = false;  // A CPU executes it, even if the adapter executes the standard atomics.
  uint64_t operand;
  uint64_t expected;

  template <class Word>
  static constexpr Atomic of(AtomicOp op, Word operand, Word expected = 0) noexcept {
    return {op, sizeof(Word), false, operand, expected};
  }

  // Stores the old value, of `bytes` bytes, in `fetched` unless that is null.
  void apply_to(void* target, void* fetched) const noexcept {
    if (bytes < 4) [[unlikely]]
      return apply_to_narrow(op, bytes, operand, target);
    bytes == 4 ? apply_as<uint32_t>(target, fetched) : apply_as<uint64_t>(target, fetched);
  }

 private:
  static void apply_to_narrow(AtomicOp op, size_t bytes, uint64_t operand, void* target) noexcept;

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
