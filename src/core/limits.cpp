#include "core/limits.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>

#include "core/mapping.hpp"

namespace pgas {
namespace {

namespace fs = std::filesystem;

size_t first_number_in(const fs::path& path, size_t otherwise) {
  size_t number = 0;
  return std::ifstream(path) >> number ? number : otherwise;
}

// A limit on any ancestor binds too. In a container only the mount's root may exist.
size_t tightest_limit(const fs::path& mount, fs::path group, const char* file) {
  size_t limit = first_number_in(mount / file, SIZE_MAX);
  for (group = group.relative_path(); !group.empty(); group = group.parent_path()) {
    limit = std::min(limit, first_number_in(mount / group / file, SIZE_MAX));
  }
  return limit;
}

}  // namespace

size_t resource_limit(int resource) noexcept {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

size_t usable_memory() {
  size_t bytes = static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * page_size();
  std::ifstream groups("/proc/self/cgroup");
  std::string hierarchy;
  std::string controllers;
  std::string group;
  while (std::getline(groups, hierarchy, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, group)) {
    if (controllers.empty()) {
      bytes = std::min(bytes, tightest_limit("/sys/fs/cgroup", group, "memory.max"));
    } else if (controllers == "memory") {
      bytes =
          std::min(bytes, tightest_limit("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
    }
  }
  return bytes;
}

size_t free_address_space() {
  const size_t limit = resource_limit(RLIMIT_AS);
  if (limit == RLIM_INFINITY) return limit;
  return limit - std::min(limit, first_number_in("/proc/self/statm", 0) * page_size());
}

}  // namespace pgas
