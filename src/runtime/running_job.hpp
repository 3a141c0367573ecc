#pragma once

#include <atomic>

namespace pgas {

class Job;

namespace process {

// Null while no job runs. Hidden, so that the fast path reaches it with no indirection.
[[gnu::visibility("hidden")]] inline constinit std::atomic<Job*> running_job = nullptr;

}  // namespace process
}  // namespace pgas
