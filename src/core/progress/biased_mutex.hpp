#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

namespace pgas {

[[gnu::always_inline]] inline void* this_thread() noexcept { return __builtin_thread_pointer(); }

// A mutex that its owner takes with plain loads and stores. The owner is the first thread to call
// lock(). Any other thread first revokes the bias, which costs that thread a membarrier, and then
// all threads use an ordinary mutex until the owner has had it to itself for a while.
//
// Where the kernel has no membarrier, it is never biased.
class BiasedMutex {
 public:
  [[gnu::always_inline]] void lock() {
    if (!try_lock_biased()) [[unlikely]]
      lock_unbiased();
  }
  bool try_lock() { return try_lock_biased() || try_lock_unbiased(); }
  [[gnu::always_inline]] void unlock() noexcept {
    if (!holds_mutex_) [[likely]]
      return unlock_biased();
    holds_mutex_ = false;
    mutex_.unlock();
  }

  // For a thread of the library that steps in now and then. It never becomes the owner, and the
  // owner gets the bias back with its next lock(). Threads that are waiting already go first.
  void lock_as_guest();
  bool try_lock_as_guest();
  // For a guest that holds the lock and is likely to be back soon: the owner has to earn the bias.
  void expect_guests() noexcept;

  // For a fast path that has another way to go if this fails. It calls nothing.
  [[gnu::always_inline]] bool try_lock_biased() noexcept {
    if (owner_.load(std::memory_order_relaxed) != this_thread()) [[unlikely]]
      return false;
    owner_inside_.store(true, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);  // The revoker's membarrier does the rest.
    if (biased_.load(std::memory_order_relaxed)) [[likely]]
      return true;
    unlock_biased();
    return false;
  }
  [[gnu::always_inline]] void unlock_biased() noexcept {
    owner_inside_.store(false, std::memory_order_release);
  }

  // Only hints, as they may change at once.
  bool is_wanted() const noexcept { return waits_begun_ != waits_ended_; }
  bool is_owner_inside() const noexcept { return owner_inside_.load(std::memory_order_relaxed); }

 private:
  void lock_mutex(int spins);
  void lock_unbiased();
  bool try_lock_unbiased();
  void revoke_bias() noexcept;
  void enter(int spins) noexcept;
  bool enter_or_unlock() noexcept;
  void count_towards_bias() noexcept;

  std::atomic<void*> owner_ = nullptr;
  std::atomic<bool> owner_inside_ = false;
  std::atomic<bool> biased_ = false;
  std::atomic<int> owner_cpu_ = -1;  // Where it last gained the bias.
  bool holds_mutex_ = false;         // Whether the present holder came in through `mutex_`.
  int locks_until_bias_ = 0;
  std::mutex mutex_;
  std::atomic<uint64_t> waits_begun_ = 0;  // For `mutex_`, by threads that are not guests.
  std::atomic<uint64_t> waits_ended_ = 0;
};

}  // namespace pgas
