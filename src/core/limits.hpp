// What the host allows this process.
#pragma once

#include <sys/resource.h>

#include <cstddef>

namespace pgas {

// The soft limit, such as RLIMIT_AS. No limit is a very large one.
size_t resource_limit(int resource) noexcept;

// The host's memory, or the tightest limit among this process's cgroups if that is less.
size_t usable_memory();

// What `ulimit -v` leaves.
size_t free_address_space();

}  // namespace pgas
