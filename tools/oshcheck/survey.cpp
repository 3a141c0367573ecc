#include "oshcheck/survey.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <sys/utsname.h>

#include <fstream>
#include <set>

#include "core/bytes.hpp"
#include "core/error.hpp"
#include "core/os/limits.hpp"
#include "core/version.hpp"

namespace pgas::oshcheck {
namespace {

// Over TCP each of two PEs may connect to the other.
constexpr size_t kFilesForAPeer = 2;
constexpr size_t kOtherFiles = 64;

std::string raise_limit(std::string_view command, std::string_view systemd_name) {
  return fmt::format(
      "Set `{}` for the daemon that starts the PEs: in /etc/security/limits.conf for sshd, or with "
      "{} in the systemd unit of slurmd.",
      command, systemd_name);
}

std::string limit_text(int resource, size_t unit = 1, std::string_view suffix = "") {
  const size_t limit = resource_limit(resource);
  return limit == RLIM_INFINITY ? "unlimited" : fmt::format("{}{}", limit / unit, suffix);
}

std::string kernel_release() {
  utsname system{};
  checked(uname(&system), "read the kernel's release");
  return system.release;
}

std::string_view network(const char* property) {
  const char* value = shmemx_network_property(property);
  return value != nullptr ? value : "";
}

// An adapter pins its queues, while a transport that imitates RDMA over sockets pins nothing.
bool has_pinned_memory() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if ((word == "VmPin:" || word == "VmLck:") && status >> word && word != "0") return true;
  }
  return false;
}

// Hosts must differ in their addresses, which a transport may give as in "mlx5_0:1 at 10.0.0.7,".
std::string without_address(std::string text) {
  constexpr std::string_view kMark = " at ";
  for (size_t at = 0; (at = text.find(kMark, at)) != std::string::npos; ++at) {
    const size_t start = at + kMark.size();
    const std::string word = text.substr(start, text.find_first_of(", ", start) - start);
    in6_addr unused{};
    if (inet_pton(AF_INET, word.c_str(), &unused) == 1 ||
        inet_pton(AF_INET6, word.c_str(), &unused) == 1) {
      return text.erase(at, kMark.size() + word.size());
    }
  }
  return text;
}

}  // namespace

std::vector<Fact> gather_facts(const Ring& ring) {
  std::vector<Fact> facts;
  // The PEs of one node may differ, as when each takes the nearest adapter.
  const auto add = [&](const char* label, std::string_view own, std::string remedy) {
    const std::vector<std::string> of_pes = allgather(SHMEM_TEAM_SHARED, std::string(own));
    const std::set distinct(of_pes.begin(), of_pes.end());
    facts.push_back(
        {label, std::move(remedy), ring.of_each_node(fmt::to_string(fmt::join(distinct, "; ")))});
  };
  const char* same_adapters = "Give all hosts the same adapters, firmware and drivers.";
  if (network("transport").empty()) {
    add("transport", "shared memory, as the job has one node", "");
  } else {
    add("transport", without_address(std::string(network("transport"))),
        "Compare the hosts' ports with `ibv_devinfo`, `fi_info` or `ip address`, and bring up any "
        "that is down. Install the same network libraries on all hosts.");
    add("chosen because", network("reason"), same_adapters);
    add("RDMA", network("rdma"), same_adapters);
    add("writes keep order", network("ordered_writes"), same_adapters);
    add("64-bit atomics by", network("atomics"), same_adapters);
    add("adapter's connections", network("max_connections"), same_adapters);
  }
  add("locked memory", limit_text(RLIMIT_MEMLOCK, kKiB, " KiB"),
      raise_limit("ulimit -l", "LimitMEMLOCK"));
  add("open files", limit_text(RLIMIT_NOFILE), raise_limit("ulimit -n", "LimitNOFILE"));
  add("address space", limit_text(RLIMIT_AS, kKiB, " KiB"), raise_limit("ulimit -v", "LimitAS"));
  add("kernel", kernel_release(), "Boot the same kernel on all hosts.");
  add("library", version_line(), "Install the same release of pgas on all hosts.");
  return facts;
}

std::vector<Shortage> gather_shortages(const Ring& ring) {
  const auto on_nodes = [&](bool own) {
    return ring.of_each_node(reduced<uint8_t>(SHMEM_TEAM_SHARED, own ? 1 : 0, std::ranges::max));
  };
  const bool has_network = !network("transport").empty();
  const bool pins = has_network && has_pinned_memory();
  const auto node_pes = static_cast<size_t>(shmem_team_n_pes(SHMEM_TEAM_SHARED));
  const size_t files = kOtherFiles + kFilesForAPeer * static_cast<size_t>(shmem_n_pes());
  return {
      {"a PE may lock less than its share of the memory, so its heap cannot grow that far",
       raise_limit("ulimit -l unlimited", "LimitMEMLOCK=infinity"),
       on_nodes(pins && resource_limit(RLIMIT_MEMLOCK) < available_memory() / node_pes)},
      {"a PE may open too few files to have a socket for every other PE",
       raise_limit(fmt::format("ulimit -n {}", files), fmt::format("LimitNOFILE={}", files)),
       on_nodes(has_network && !pins && resource_limit(RLIMIT_NOFILE) < files)},
  };
}

}  // namespace pgas::oshcheck
