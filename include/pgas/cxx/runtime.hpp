// What a pgas::job keeps for the rest of the layer, and the checks that depend on it.
#pragma once

#include <shmemx.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <string>

#include "error.hpp"

namespace pgas {
namespace detail {

struct alignas(64) Runtime {
  // One channel carries everything, so that all functions run one at a time and in order, and one
  // pgas_am_barrier covers whatever they cause.
  pgas_channel channel = nullptr;
  int call_handler = 0;
  int reply_handler = 0;

  int n_pes = 0;
  std::byte** segment_bases = nullptr;  // SHMEMX_SEGMENTS for each PE.
  std::array<bool, 2> cpu_atomics{};    // For words of 4 and 8 bytes.
  uint64_t* wake_ups = nullptr;         // Symmetric, so that the library can wait for it to change.
  unsigned debug_modes = 0;
  bool has_threads = false;  // The thread level is SHMEM_THREAD_MULTIPLE.

  int nested_jobs = 0;
  int jobs_ended = 0;
  std::terminate_handler outer_terminate_handler = nullptr;
};

// Visible, so that the program and its shared libraries have one between them. It has no
// destructor, as a static object's may still need it.
[[gnu::visibility("default")]] inline constinit Runtime runtime;

// A nested initialization may have raised the level.
inline void notice_thread_level() noexcept {
  int level = SHMEM_THREAD_SINGLE;
  shmem_query_thread(&level);
  if (level == SHMEM_THREAD_MULTIPLE && !runtime.has_threads) runtime.has_threads = true;
}

inline void require_job(const char* call) noexcept {
  if (runtime.channel != nullptr) return;
  fail(call,
       "no pgas::job exists (a library loaded by dlopen sees the program's only if the program is "
       "linked with -rdynamic)");
}

[[noreturn, gnu::cold]] inline void refuse_pe(const char* call, int pe) noexcept {
  require_job(call);
  fail(call, "PE " + std::to_string(pe) + " is out of range: the job has PEs 0 to " +
                 std::to_string(runtime.n_pes - 1));
}

inline void require_pe(const char* call, int pe) noexcept {
  if (static_cast<unsigned>(pe) >= static_cast<unsigned>(runtime.n_pes)) refuse_pe(call, pe);
}

// Runs the functions that have arrived, and returns how many. Inside one it gives PGAS_ERR_STATE.
inline int try_progress(const char* call) noexcept {
  require_job(call);
  return pgas_progress(runtime.channel, 0);
}

[[noreturn, gnu::cold]] inline void refuse_to_wait(const char* call) noexcept {
  fail(call,
       "a function run by rpc or post may not wait or test, nor may a coroutine once it has been "
       "resumed: co_await a future instead, and make collective calls outside");
}

inline int progress(const char* call) noexcept {
  const int ran = try_progress(call);
  if (ran == PGAS_ERR_STATE) refuse_to_wait(call);
  return ran;
}

}  // namespace detail

/// Returns the number of this PE, from 0.
/// @ingroup cxx
inline int my_pe() noexcept { return shmem_my_pe(); }

/// Returns the number of PEs in the job.
/// @ingroup cxx
inline int n_pes() noexcept { return shmem_n_pes(); }

/// Runs the functions that other PEs have sent, and sends the calls that wait in a batch.
///
/// A PE that computes for long should call it now and then, or its callers have to wait. Calling it
/// from a function that post() or rpc() runs ends the job.
/// @ingroup cxx
inline void progress() noexcept {
  constexpr const char* kCall = "pgas::progress";
  if (detail::progress(kCall) != 0) detail::progress(kCall);  // Their replies are in a batch.
}

}  // namespace pgas
