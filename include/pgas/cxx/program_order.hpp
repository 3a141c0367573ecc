// Keeps one thread's operations on an element in order, where they are calls of the library.
#pragma once

#include <shmem.h>

#include <bitset>
#include <cstddef>
#include <cstdint>

#include "runtime.hpp"

namespace pgas::detail {

// Remembers which kinds of operation may still be under way, and puts a fence or a quiet before
// one that could overtake them. A run of one kind needs neither, as a rule.
class [[gnu::visibility("default")]] ProgramOrder {
 public:
  // Below SHMEM_THREAD_MULTIPLE the threads share one, as one may send another's batch.
  static ProgramOrder& own() noexcept {
    static constinit ProgramOrder of_the_pe;
    static constinit thread_local ProgramOrder of_the_thread;
    return runtime.has_threads ? of_the_thread : of_the_pe;
  }

  // shmemx_scatter_update() keeps the order among updates. A batch may lie between these two calls.
  void before_updates() noexcept { before_write((unfenced_ & ~kUpdates) != 0); }
  void after_updates() noexcept { after_write(kUpdates); }

  // In the rest, `start` makes the library's calls.

  void read(auto start) {
    if (has_written_) quiet();
    start();
    is_reading_ = true;
    ++operations_;
  }

  // Stores with different numbers are to different elements.
  void store(size_t number, auto start) {
    const size_t bit = number % stored_.size();
    before_write((unfenced_ & ~kStores) != 0 || stored_[bit]);
    start();
    stored_[bit] = true;
    after_write(kStores);
  }

  void store_range(auto start) {
    before_write(unfenced_ != 0);
    start();
    after_write(kRanges);
  }

 private:
  enum : unsigned { kUpdates = 1, kStores = 2, kRanges = 4 };

  void before_write(bool needs_fence) noexcept {
    if (is_reading_) return quiet();  // A fence does not order gets.
    if (needs_fence && is_undisturbed_during(shmem_fence)) forget_unfenced();
  }

  void after_write(unsigned kind) noexcept {
    unfenced_ |= kind;
    has_written_ = true;
    ++operations_;
  }

  void quiet() noexcept {
    if (!is_undisturbed_during(shmem_quiet)) return;
    forget_unfenced();
    has_written_ = is_reading_ = false;
  }

  // While the call waits, the yield hook may run a task that starts more operations.
  bool is_undisturbed_during(void (*call)()) const noexcept {
    const uint64_t before = operations_;
    call();
    return operations_ == before;
  }

  void forget_unfenced() noexcept {
    if ((unfenced_ & kStores) != 0) stored_.reset();
    unfenced_ = 0;
  }

  unsigned unfenced_ = 0;
  bool has_written_ = false;
  bool is_reading_ = false;
  uint64_t operations_ = 0;
  std::bitset<4096> stored_;
};

}  // namespace pgas::detail
