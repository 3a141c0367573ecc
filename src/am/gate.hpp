#pragma once

#include <atomic>
#include <mutex>

namespace pgas::am {

// The lock on a PE's messaging. It is never held while waiting, or while the program's code runs.
//
// Below SHMEM_THREAD_MULTIPLE it is biased: the program's thread takes it with plain loads and
// stores, and the one thread of the library that may borrow it pays with a membarrier.
class Gate {
 public:
  // Only while no other thread is in the library.
  void admit_threads() noexcept;
  bool threaded() const noexcept { return threaded_.load(std::memory_order_relaxed); }

  void lock() { threaded() ? mutex_.lock() : lock_biased(); }
  void unlock() { threaded() ? mutex_.unlock() : unlock_biased(); }

  // For the fast path, and only while it is not threaded.
  [[gnu::always_inline]] bool try_lock_biased() noexcept {
    owner_inside_.store(true, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (!borrowed_.load(std::memory_order_acquire)) [[likely]]
      return true;
    unlock_biased();
    return false;
  }
  [[gnu::always_inline]] void unlock_biased() noexcept {
    owner_inside_.store(false, std::memory_order_release);
  }

  // Without a membarrier, nothing may be borrowed but the mutex.
  static bool can_be_biased() noexcept;

  // For a thread of the library. Calls `work` with the gate held, unless another thread is inside.
  template <class Work>
  bool try_borrow(Work work) {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) return false;
    const Borrowing borrowing(*this);
    if (borrowing.granted) work();
    return borrowing.granted;
  }

  // With the gate held: the next poll must happen, as it may be the PE's last for a long time.
  void owe_poll() noexcept { poll_owed_.store(true, std::memory_order_relaxed); }

  // Locks, or returns false if another thread is inside and nothing is gained by queueing.
  bool enter_to_poll() {
    if (!threaded()) {
      lock_biased();
      return true;
    }
    if (!mutex_.try_lock()) {
      if (!poll_owed_.load(std::memory_order_relaxed)) return false;
      mutex_.lock();
    }
    poll_owed_.store(false, std::memory_order_relaxed);
    return true;
  }

 private:
  struct Borrowing {
    explicit Borrowing(Gate& borrowed) noexcept;
    Borrowing(const Borrowing&) = delete;
    Borrowing& operator=(const Borrowing&) = delete;
    ~Borrowing() { gate.borrowed_.store(false, std::memory_order_release); }

    Gate& gate;
    bool granted = true;
  };

  void lock_biased() {
    while (!try_lock_biased()) [[unlikely]] await_borrower();
  }
  void await_borrower();

  std::atomic<bool> threaded_ = false;
  std::atomic<bool> owner_inside_ = false;
  std::atomic<bool> borrowed_ = false;
  std::atomic<bool> poll_owed_ = false;
  std::mutex mutex_;  // A borrower holds it too.
};

// Opens the held gate while the program's code runs in this thread.
class Callback {
 public:
  explicit Callback(Gate& gate) : gate_(gate) {
    gate_.unlock();
    running_ = true;
  }
  Callback(const Callback&) = delete;
  Callback& operator=(const Callback&) = delete;
  ~Callback() {
    running_ = false;
    gate_.lock();
  }

  static bool running() noexcept { return running_; }

 private:
  // The general model of thread-local storage would cost a call on every send.
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local bool running_ = false;

  Gate& gate_;
};

}  // namespace pgas::am
