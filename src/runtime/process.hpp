// The library's state in this process: whether a job is running, and how to start and end it.
#pragma once

#include <atomic>
#include <string_view>

#include "memory/address_map.hpp"
#include "runtime/job.hpp"
#include "runtime/running_job.hpp"

namespace pgas::process {

// Empty while no job runs. Hidden, so that the fast path reaches it with no indirection.
[[gnu::visibility("hidden")]] extern constinit AddressMap addresses;

[[noreturn]] void throw_no_job();

inline Job& job() {
  Job* job = running_job.load(std::memory_order_acquire);
  if (job == nullptr) [[unlikely]]
    throw_no_job();
  return *job;
}

// Whether the other PEs are out of reach for good: in a forked child, or in exit handlers after a
// global exit. Calls that only release something then do nothing, so that destructors can finish.
bool cut_off() noexcept;

// Calls nest: only the outermost pair starts and ends the job. An exit with 0 finalizes too.
void init(int thread_level);
void finalize();

// For start_pes, which does nothing if repeated, and leaves the finalize to the exit.
void init_once(int thread_level);

// The highest level that any init has asked for.
int thread_level() noexcept;

// False after the finalize at exit, even if that has left the job in place for other threads.
bool is_initialized() noexcept;

// Known from the first init on, even after finalize.
const Bootstrap& bootstrap();

[[noreturn]] void global_exit(int status);

// For a thread that has waited a while: exits if the job is over, and answers a state query.
void check_job();

// For a thread of the library, when another PE has ended the job.
void on_remote_exit(ExitReason reason);

// This PE's number, or before init the best guess.
int pe_for_messages() noexcept;

// Reports the PE, the call and the cause, and ends the job.
[[noreturn]] void fail(std::string_view call, std::string_view cause) noexcept;

// Ends the job with status 1, and says nothing.
[[noreturn]] void abort_job() noexcept;

}  // namespace pgas::process
