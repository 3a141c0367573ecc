#pragma once

#include <atomic>

namespace pgas {

class Job;

namespace net {
struct FlowSet;
}

namespace process {

// Null while no job runs. Hidden, so that the fast path reaches it with no indirection.
[[gnu::visibility("hidden")]] inline constinit std::atomic<Job*> running_job = nullptr;

// The default context's flows, while puts may go to them with no further check. Otherwise null.
[[gnu::visibility("hidden")]] inline constinit std::atomic<net::FlowSet*> inline_flows = nullptr;

// Leaves the library with no running job, and returns the one that was.
inline Job* take_running_job() noexcept {
  inline_flows = nullptr;
  return running_job.exchange(nullptr);
}

}  // namespace process
}  // namespace pgas
