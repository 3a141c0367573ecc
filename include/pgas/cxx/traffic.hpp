// Makes transfers count as messages, so that one pgas_am_barrier waits for both, and for whatever
// the coroutines that await them go on to start.
#pragma once

#include <shmemx.h>

#include <atomic>
#include <cstddef>

#include "calls.hpp"
#include "promise.hpp"
#include "runtime.hpp"

namespace pgas::detail {

class [[gnu::visibility("default")]] Traffic {
 public:
  // Finishes the promise once the request has completed.
  static void follow(pgas_request request, PromiseBase * promise) noexcept {
    if (request == nullptr) return promise->finish_early();
    promise->mark_as_transfer();
    ++transfers_;
    hold_barrier();
    const pgas_status status = pgas_on_complete(&request, on_complete, promise);
    if (status != PGAS_OK) fail("pgas::put or pgas::get", pgas_status_text(status));
  }

  // Collective.
  static void drain() noexcept {
    draining_ = true;
    hold_barrier();
    pgas_am_barrier(runtime.channel);
    draining_ = false;
  }

 private:
  // Posts a message to this PE, so that a resumed coroutine never runs beside a posted function.
  static void on_complete(pgas_status, const pgas_receipt*, void* promise) noexcept {
    post(my_pe(), finish, Token(static_cast<PromiseBase*>(promise)));
  }

  static void finish(Token<PromiseBase> promise) noexcept {
    --transfers_;
    promise->finish();
  }

  // During a drain, keeps one message in flight for as long as any transfer is.
  static void hold_barrier() noexcept {
    if (draining_ && transfers_ != 0 && !holding_.exchange(true)) post(my_pe(), renew_hold);
  }

  static void renew_hold() noexcept {
    shmem_quiet();
    holding_ = false;
    hold_barrier();
  }

  static inline constinit std::atomic<size_t> transfers_ = 0;
  static inline constinit std::atomic<bool> draining_ = false;
  static inline constinit std::atomic<bool> holding_ = false;
};

}  // namespace pgas::detail
