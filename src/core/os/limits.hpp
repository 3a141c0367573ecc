// What the host allows this process.
#pragma once

#include <sys/resource.h>

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>

namespace pgas {

// The soft limit, such as RLIMIT_AS. No limit is a very large one.
size_t resource_limit(int resource) noexcept;

// These two read /proc and /sys under `root`, and on_remote_exit each cgroup that this process is
// within.

// The memory that can still be taken, from the host and from a cgroup, with no swapping.
size_t available_memory(const std::filesystem::path& root = "/");

// How many CPUs' worth of time a cgroup grants, as under `docker --cpus`.
std::optional<double> cpu_quota(const std::filesystem::path& root = "/");

// As much of `wanted` as one more mapping could have, to within a half. Valgrind, the sanitizers
// and emulators have less room than any limit says.
size_t free_address_space(size_t wanted);

// Whether that much private, writable memory could be mapped now.
bool can_map(size_t bytes) noexcept;

// Whether vm.max_map_count leaves too few mappings to load a module, or to run a thread.
bool is_short_of_mappings();

// Each names the limit that is the likely cause of a refusal, and how to raise it.
std::string explain_task_limit();
std::string explain_mapping_limit();

}  // namespace pgas
