#include "core/os/limits.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <iterator>
#include <vector>

#include "core/bytes.hpp"
#include "core/os/mapping.hpp"

namespace pgas {
namespace {

namespace fs = std::filesystem;

std::optional<int64_t> first_number_in(const fs::path& path) {
  int64_t number = 0;
  return std::ifstream(path) >> number ? std::optional(number) : std::nullopt;
}

std::optional<int64_t> number_after(std::string_view key, const fs::path& path) {
  std::ifstream file(path);
  int64_t number = 0;
  for (std::string word; file >> word;) {
    if (word == key && file >> number) return number;
  }
  return std::nullopt;
}

// The directories of this process's cgroups for one controller, in version 1 and version 2, and
// those of their ancestors, whose limits bind too. In a container only the mount's root may exist.
std::vector<fs::path> cgroups_for(const std::string& controller, const fs::path& root) {
  std::vector<fs::path> directories;
  std::ifstream groups(root / "proc/self/cgroup");
  std::string hierarchy;
  std::string controllers;
  std::string name;
  while (std::getline(groups, hierarchy, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, name)) {
    fs::path mount = root / "sys/fs/cgroup";
    if (fmt::format(",{},", controllers).find("," + controller + ",") != std::string::npos) {
      mount /= controller;  // Controllers that are mounted together each have a link.
    } else if (!controllers.empty()) {
      continue;
    }
    directories.push_back(mount);
    for (fs::path group = fs::path(name).relative_path(); !group.empty();
         group = group.parent_path()) {
      directories.push_back(mount / group);
    }
  }
  return directories;
}

// What a cgroup uses, less the cached files that the kernel would drop to make room.
int64_t memory_held_by(const fs::path& group) {
  const auto cached = [&](const std::string& prefix) {
    return number_after(prefix + "active_file", group / "memory.stat").value_or(0) +
           number_after(prefix + "inactive_file", group / "memory.stat").value_or(0);
  };
  if (const auto used = first_number_in(group / "memory.current")) return *used - cached("");
  return first_number_in(group / "memory.usage_in_bytes").value_or(0) - cached("total_");
}

int64_t most_mappings() {
  return first_number_in("/proc/sys/vm/max_map_count").value_or(INT64_MAX);
}

bool can_map(size_t bytes, int protection, int flags) noexcept {
  void* start = mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  return start != MAP_FAILED && munmap(start, bytes) == 0;
}

}  // namespace

size_t resource_limit(int resource) noexcept {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

size_t available_memory(const fs::path& root) {
  const int64_t installed = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  int64_t bytes = number_after("MemAvailable:", root / "proc/meminfo").value_or(installed / 1024);
  bytes *= 1024;
  for (const fs::path& group : cgroups_for("memory", root)) {
    for (const char* file : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      const int64_t limit = first_number_in(group / file).value_or(INT64_MAX);
      if (limit / 2 > installed) continue;
      bytes = std::min(bytes, limit - std::clamp<int64_t>(memory_held_by(group), 0, limit));
    }
  }
  return static_cast<size_t>(bytes);
}

std::optional<double> cpu_quota(const fs::path& root) {
  std::optional<double> tightest;
  for (const fs::path& group : cgroups_for("cpu", root)) {
    // No quota is "max" in version 2, and -1 in version 1.
    int64_t quota = 0;
    int64_t period = 0;
    if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
      quota = first_number_in(group / "cpu.cfs_quota_us").value_or(0);
      if (quota > 0) period = first_number_in(group / "cpu.cfs_period_us").value_or(0);
    }
    if (quota <= 0 || period <= 0) continue;
    const double cpus = static_cast<double>(quota) / static_cast<double>(period);
    tightest = std::min(cpus, tightest.value_or(cpus));
  }
  return tightest;
}

size_t free_address_space(size_t wanted) {
  if (const size_t limit = resource_limit(RLIMIT_AS); limit != RLIM_INFINITY) {
    const auto used = static_cast<size_t>(first_number_in("/proc/thread-self/statm").value_or(0));
    wanted = std::min(wanted, limit - std::min(limit, used * page_size() + kMiB));
  }
  while (wanted > 0 && !can_map(wanted, PROT_NONE, MAP_NORESERVE)) wanted /= 2;
  return wanted;
}

bool can_map(size_t bytes) noexcept { return can_map(bytes, PROT_READ | PROT_WRITE, 0); }

std::string explain_task_limit() {
  for (const fs::path& group : cgroups_for("pids", "/")) {
    // Other tasks of a failing job may have ended since the refusal, which pids.events records.
    const auto most = first_number_in(group / "pids.max");
    if (most && (first_number_in(group / "pids.current") >= most ||
                 number_after("max", group / "pids.events") > 0)) {
      return fmt::format(
          "the cgroup allows {} processes and threads ({}); raise that, as with Docker's "
          "--pids-limit or systemd's TasksMax, or run fewer PEs",
          *most, (group / "pids.max").string());
    }
  }
  if (const size_t most = resource_limit(RLIMIT_NPROC); most != RLIM_INFINITY && geteuid() != 0) {
    return fmt::format(
        "`ulimit -u` allows this user {} processes and threads; raise it, or run fewer PEs", most);
  }
  return "the host has no room for more processes and threads; raise kernel.threads-max and "
         "kernel.pid_max with sysctl, or run fewer PEs";
}

bool is_short_of_mappings() {
  constexpr int64_t kMappingsOfANetworkLibrary = 256;
  std::ifstream maps("/proc/thread-self/maps");
  const int64_t mappings = std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
  return mappings + kMappingsOfANetworkLibrary > most_mappings();
}

std::string explain_mapping_limit() {
  if (is_short_of_mappings()) {
    return fmt::format(
        "vm.max_map_count allows a process {} mappings; raise it with sysctl, or run fewer PEs on "
        "a host",
        most_mappings());
  }
  for (const auto& [resource, flag] : {std::pair(RLIMIT_AS, 'v'), std::pair(RLIMIT_DATA, 'd')}) {
    if (const size_t limit = resource_limit(resource); limit != RLIM_INFINITY) {
      return fmt::format("`ulimit -{}` is {} KiB; raise it", flag, limit / kKiB);
    }
  }
  return "the address space is full, or vm.overcommit_memory forbids it";
}

}  // namespace pgas
