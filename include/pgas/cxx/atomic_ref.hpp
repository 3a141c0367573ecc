#pragma once

#include <shmem.h>

#include <atomic>
#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "ptr.hpp"

namespace pgas {

/// Atomic operations on a word of any PE, in the manner of `std::atomic_ref`.
///
/// Each operation is complete when it returns. Do not also use `std::atomic_ref` on the same word,
/// because a network adapter's atomics need not be atomic with a CPU's.
///
/// @tparam T A trivially copyable type of 4 or 8 bytes that is aligned to its size. The `fetch_`
///   operations need an integer.
///
/// @code{.cpp}
/// pgas::symmetric<long> counter(1);
/// const long ticket = pgas::atomic_ref(counter.on(0)).fetch_add(1);
/// assert(ticket < pgas::n_pes());
/// @endcode
/// @ingroup cxx
template <class T>
class atomic_ref {
  static_assert(std::is_trivially_copyable_v<T> && (sizeof(T) == 4 || sizeof(T) == 8) &&
                    std::alignment_of_v<T> == sizeof(T),
                "pgas: an atomic_ref needs a plain type of 4 or 8 bytes, aligned to its size");

 public:
  /// Refers to the word that `target` points to.
  explicit atomic_ref(ptr<T> target) noexcept
      : word_(reinterpret_cast<Word*>(target.address())), pe_(target.pe()) {
    std::byte* base = detail::runtime.segment_bases[detail::Place::of(word_, pe_).segment];
    if (base != nullptr && detail::runtime.cpu_atomics[sizeof(T) == 8]) {
      mapped_ = reinterpret_cast<Word*>(base + SHMEMX_OFFSET_OF(word_));
    }
  }

  /// Returns the value of the word.
  T load() const noexcept {
    return value_of(mapped_ ? by_cpu().load() : shmem_atomic_fetch(word_, pe_));
  }

  /// Replaces the word. Unlike shmem_atomic_set(), it waits until the word has changed.
  void store(T value) const noexcept { exchange(value); }

  /// Replaces the word, and returns its old value.
  T exchange(T value) const noexcept {
    const Word it = word_of(value);
    return value_of(mapped_ ? by_cpu().exchange(it) : shmem_atomic_swap(word_, it, pe_));
  }

  /// Stores `desired` if the word has the same bits as `expected`, and returns whether it did.
  /// Either way, `expected` receives the old value.
  bool compare_exchange_strong(T& expected, T desired) const noexcept {
    const Word wanted = word_of(expected);
    Word found = wanted;
    if (mapped_) {
      by_cpu().compare_exchange_strong(found, word_of(desired));
    } else {
      found = shmem_atomic_compare_swap(word_, wanted, word_of(desired), pe_);
    }
    expected = value_of(found);
    return found == wanted;
  }

  /// Subtracts `operand`, and returns the old value.
  T fetch_sub(T operand) const noexcept requires std::integral<T> {
    return fetch_add(value_of(-word_of(operand)));
  }
  /// Adds `operand`, and returns the old value.
  T fetch_add(T operand) const noexcept requires std::integral<T> {
    const Word it = word_of(operand);
    return value_of(mapped_ ? by_cpu().fetch_add(it) : shmem_atomic_fetch_add(word_, it, pe_));
  }
  /// Clears the bits that are not set in `operand`, and returns the old value.
  T fetch_and(T operand) const noexcept requires std::integral<T> {
    const Word it = word_of(operand);
    return value_of(mapped_ ? by_cpu().fetch_and(it) : shmem_atomic_fetch_and(word_, it, pe_));
  }
  /// Sets the bits that are set in `operand`, and returns the old value.
  T fetch_or(T operand) const noexcept requires std::integral<T> {
    const Word it = word_of(operand);
    return value_of(mapped_ ? by_cpu().fetch_or(it) : shmem_atomic_fetch_or(word_, it, pe_));
  }
  /// Flips the bits that are set in `operand`, and returns the old value.
  T fetch_xor(T operand) const noexcept requires std::integral<T> {
    const Word it = word_of(operand);
    return value_of(mapped_ ? by_cpu().fetch_xor(it) : shmem_atomic_fetch_xor(word_, it, pe_));
  }

 private:
  using Word = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

  static Word word_of(T value) noexcept { return std::bit_cast<Word>(value); }
  static T value_of(Word word) noexcept { return std::bit_cast<T>(word); }
  std::atomic_ref<Word> by_cpu() const noexcept { return std::atomic_ref(*mapped_); }

  Word* word_;
  int pe_;
  Word* mapped_ = nullptr;  // If this CPU may update it.
};

}  // namespace pgas
