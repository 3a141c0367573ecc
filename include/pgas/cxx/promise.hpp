// What a future shares with whatever fulfils it.
#pragma once

#include <shmem.h>

#include <atomic>
#include <coroutine>
#include <cstdint>
#include <exception>
#include <optional>
#include <utility>

#include "error.hpp"
#include "recycled.hpp"
#include "relay.hpp"
#include "runtime.hpp"

namespace pgas::detail {

// The producer calls finish() and the future calls drop(), in either order and on any threads.
// The later of the two calls deletes the promise.
class PromiseBase : public Recycled {
 public:
  PromiseBase() = default;
  PromiseBase(const PromiseBase&) = delete;
  PromiseBase& operator=(const PromiseBase&) = delete;
  virtual ~PromiseBase() = default;

  // ---- For the producer ----

  void set_exception(std::exception_ptr exception) noexcept { exception_ = std::move(exception); }

  // Unlike other work, a transfer uses the caller's memory, and shmem_quiet completes it.
  void mark_as_transfer() noexcept { is_transfer_ = true; }

  // For work that is over before its future is made, so that nobody can be waiting.
  void finish_early() noexcept { state_.store(kFinished, std::memory_order_relaxed); }

  // `resume` gets the coroutine that awaits it, if there is one.
  void finish(void (*resume)(std::coroutine_handle<>) = Relay::run) noexcept {
    const uintptr_t before = state_.exchange(kFinished, std::memory_order_acq_rel);
    if (before == kWatched) {
      std::atomic_ref(*runtime.wake_ups).fetch_add(1, std::memory_order_release);
    } else if (before == kDropped) {
      discard();
    } else if (before != kPending) {
      resume(std::coroutine_handle<>::from_address(reinterpret_cast<void*>(before)));
    }
  }

  // ---- For the future ----

  bool finished() const noexcept { return state_.load(std::memory_order_acquire) == kFinished; }

  bool test(const char* call) noexcept {
    if (finished() || try_progress(call) != PGAS_ERR_STATE) return finished();
    // The caller is a handler. It may still wait for a transfer, which within a node would be over
    // already, because a program should not fail only on a cluster.
    if (!is_transfer_) refuse_to_wait(call);
    shmem_quiet();
    return true;
  }

  void wait(const char* call) noexcept {
    while (!test(call)) {
      const uint64_t seen = std::atomic_ref(*runtime.wake_ups).load(std::memory_order_acquire);
      if (attach(kWatched)) shmem_uint64_wait_until(runtime.wake_ups, SHMEM_CMP_NE, seen);
    }
  }

  // Returns false if it has finished meanwhile.
  bool resume_when_finished(std::coroutine_handle<> coroutine) noexcept {
    return attach(reinterpret_cast<uintptr_t>(coroutine.address()));
  }

  std::exception_ptr take_exception() noexcept { return std::exchange(exception_, nullptr); }

  void rethrow_any_exception() {
    if (exception_) std::rethrow_exception(take_exception());
  }

  // Whether a transfer may still be using the caller's memory, so that drop() has to wait.
  bool holds_transfer() const noexcept {
    return !finished() && (is_transfer_ || follows_transfer_);
  }

  // For a future that has consumed one which holds a transfer.
  void follow_transfer() noexcept { follows_transfer_ = true; }

  void drop() noexcept {
    if (finished() && !exception_) {
      delete this;
      return;
    }
    if (holds_transfer()) shmem_quiet();
    dropped_while_unwinding_ = std::uncaught_exceptions() > 0;
    if (state_.exchange(kDropped, std::memory_order_acq_rel) == kFinished) discard();
  }

 private:
  // Any other state is the address of the coroutine that awaits it.
  enum : uintptr_t { kPending, kWatched, kFinished, kDropped };

  bool attach(uintptr_t waiter) noexcept {
    uintptr_t found = kPending;
    return state_.compare_exchange_strong(found, waiter) || found == waiter;
  }

  // Reports an exception that nobody took, unless another exception destroyed the future.
  [[gnu::noinline]] void discard() noexcept {
    if (exception_ && !dropped_while_unwinding_ && library_is_running()) {
      fail("pgas::future", "destroyed without get(), which would throw: " + describe(exception_));
    }
    delete this;
  }

  std::atomic<uintptr_t> state_ = kPending;
  std::exception_ptr exception_;
  bool is_transfer_ = false;
  bool follows_transfer_ = false;
  bool dropped_while_unwinding_ = false;
};

template <class T>
struct Promise : PromiseBase {
  std::optional<T> value;
};

template <>
struct Promise<void> : PromiseBase {};

}  // namespace pgas::detail
