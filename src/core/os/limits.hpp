// What the host allows this process.
#pragma once

#include <sys/resource.h>

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>

namespace pgas {

// The soft limit on a resource such as RLIMIT_AS. Unlimited gives a very large number.
size_t resource_limit(int resource) noexcept;

// available_memory() and cpu_quota() read /proc and /sys under `root`, and respect the limits of
// every cgroup that contains this process.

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

// Each of these names the limit that has likely refused a new task or mapping, and how to raise it.
std::string explain_task_limit();
std::string explain_mapping_limit();

}  // namespace pgas
