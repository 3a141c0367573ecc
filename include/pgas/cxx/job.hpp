#pragma once

#include <shmemx.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <exception>

#include "calls.hpp"
#include "error.hpp"
#include "invocation.hpp"
#include "lifetime.hpp"
#include "lockstep.hpp"
#include "runtime.hpp"

namespace pgas {

/// Starts the library, and ends it when it is destroyed.
///
/// The rest of the C++ interface works only while a job exists, so make one at the start of `main`.
/// All PEs must make and destroy it together. While it exists, an exception that nothing catches
/// ends the whole job with its message. Jobs nest, with each other and with shmem_init().
///
/// @code{.cpp}
/// #include <iostream>
/// #include <pgas/pgas.hpp>
///
/// int main() {
///   pgas::job job;
///   std::cout << "I am PE " << pgas::my_pe() << " of " << pgas::n_pes() << '\n';
/// }
/// @endcode
/// @ingroup cxx
class job {
 public:
  /// Starts the library. It is collective.
  /// @param thread_level As for shmem_init_thread(). With SHMEM_THREAD_MULTIPLE any thread may make
  ///   any call, but one thread at a time uses a given future or makes the collective calls of a
  ///   team.
  explicit job(int thread_level = SHMEM_THREAD_SERIALIZED) {
    shmem_init_thread(thread_level, nullptr);
    if (detail::runtime.nested_jobs++ == 0) {
      start(detail::runtime);
    } else if (thread_level == SHMEM_THREAD_MULTIPLE) {
      progress();  // Sends the containers' batches, before other threads can add to them.
    }
    detail::notice_thread_level();
  }

  /// A job cannot be copied or moved.
  job(const job&) = delete;
  /// A job cannot be assigned.
  job& operator=(const job&) = delete;

  /// Waits as quiesce() does, and then finalizes. It is collective.
  ///
  /// If an exception causes the destruction, this PE waits for nobody. It should then report the
  /// exception and exit, because its next wait for another PE ends the job.
  ~job() {
    if (!lifetime_.ends_in_order()) return;
    detail::Lockstep::meet("pgas::~job", "destroying its pgas::job");
    if (--detail::runtime.nested_jobs == 0) stop(detail::runtime);
    shmem_finalize();
  }

 private:
  static constexpr const char* kCall = "pgas::job";

  static void start(detail::Runtime& runtime) {
    runtime.outer_terminate_handler = std::set_terminate(on_terminate);
    runtime.n_pes = n_pes();
    runtime.segment_bases = new std::byte*[static_cast<size_t>(runtime.n_pes) * SHMEMX_SEGMENTS];
    for (int slot = 0; slot < runtime.n_pes * SHMEMX_SEGMENTS; ++slot) {
      void* base = shmemx_segment_base(slot % SHMEMX_SEGMENTS, slot / SHMEMX_SEGMENTS);
      runtime.segment_bases[slot] = static_cast<std::byte*>(base);
    }
    runtime.cpu_atomics = {shmemx_cpu_atomics(4) != 0, shmemx_cpu_atomics(8) != 0};
    runtime.debug_modes = shmemx_debug_modes();
    runtime.wake_ups = static_cast<uint64_t*>(shmem_calloc(1, sizeof(uint64_t)));
    if (runtime.wake_ups == nullptr) detail::fail(kCall, "the symmetric heap is full");

    // Within a node, messages share a ring's cache lines anyway, and holding them back would only
    // delay an rpc.
    const bool one_node = shmem_team_n_pes(SHMEM_TEAM_SHARED) == runtime.n_pes;
    const unsigned flags = one_node ? 0 : PGAS_CHANNEL_BATCH;
    require(pgas_channel_open(SHMEM_TEAM_WORLD, flags, &runtime.channel));
    add_handler(detail::handle_call, runtime.call_handler);
    add_handler(detail::handle_reply, runtime.reply_handler);
  }

  static void stop(detail::Runtime& runtime) noexcept {
    require(pgas_channel_close(&runtime.channel));
    shmem_free(runtime.wake_ups);
    delete[] runtime.segment_bases;
    std::set_terminate(runtime.outer_terminate_handler);
    runtime = {.jobs_ended = runtime.jobs_ended + 1};
  }

  static void add_handler(pgas_handler handler, int& id) noexcept {
    require(pgas_am_register(detail::runtime.channel, handler, nullptr, nullptr, &id));
  }

  static void require(pgas_status status) noexcept {
    if (status != PGAS_OK) detail::fail(kCall, pgas_status_text(status));
  }

  [[noreturn]] static void on_terminate() noexcept {
    if (const std::exception_ptr uncaught = std::current_exception()) {
      detail::fail("uncaught exception", detail::describe(uncaught));
    }
    detail::runtime.outer_terminate_handler();
    std::abort();
  }

  detail::Lifetime lifetime_;
};

}  // namespace pgas
