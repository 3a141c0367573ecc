#include "oshrun/local/binding.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <span>
#include <string>

#include "core/config/values.hpp"
#include "core/error.hpp"
#include "core/os/file.hpp"
#include "oshrun/cli/hosts.hpp"

namespace pgas::oshrun {
namespace {

using Level = Topology::Level;
using CpuSets = std::vector<cpu_set_t>;

cpu_set_t union_of(std::span<const cpu_set_t> sets) {
  cpu_set_t all{};
  for (const cpu_set_t& set : sets) CPU_OR(&all, &all, &set);
  return all;
}

CpuSets touching(CpuSets sets, const cpu_set_t& cpus) {
  std::erase_if(sets, [&](cpu_set_t common) {
    CPU_AND(&common, &common, &cpus);
    return CPU_COUNT(&common) == 0;
  });
  return sets;
}

// Splits `units` into `count` runs. Units count alike, however many hardware threads each has.
CpuSets equal_shares(const CpuSets& units, size_t count) {
  CpuSets shares;
  for (size_t index = 0; index < count; ++index) {
    const size_t first = index * units.size() / count;
    const size_t end = (index + 1) * units.size() / count;
    shares.push_back(union_of(std::span(units).subspan(first, end - first)));
  }
  return shares;
}

// Divides a host, or a part of one such as a socket, among its PEs.
class Domain {
 public:
  Domain(const Topology& topology, const PlacementPolicy& policy, const cpu_set_t& cpus)
      : policy_(policy),
        cores_(touching(topology.parts(Level::kCore), cpus)),
        threads_(touching(topology.parts(Level::kHardwareThread), cpus)) {}

  CpuSets divide(size_t pes) const {
    if (policy_.cpus_per_pe) return runs_of(static_cast<size_t>(*policy_.cpus_per_pe), pes);
    const bool maps_to_cpus = policy_.map_level && *policy_.map_level <= Level::kCore;
    return policy_.bind_level || (maps_to_cpus && pes <= threads_.size()) ? single_cpus(pes)
                                                                          : shares(pes);
  }

 private:
  bool deals_hardware_threads() const {
    return policy_.counts_hardware_threads || policy_.map_level == Level::kHardwareThread;
  }

  CpuSets runs_of(size_t length, size_t pes) const {
    const CpuSets& units = deals_hardware_threads() ? threads_ : cores_;
    if (length * pes > units.size() && !policy_.may_overload &&
        policy_.oversubscription != PlacementPolicy::Oversubscription::kAllowed) {
      throw Error(
          "{} PEs with {} {} each do not fit on {}, which has {} for them; lower the "
          "numbers, or add --oversubscribe",
          pes, length, deals_hardware_threads() ? "hardware threads" : "cores", this_host(),
          units.size());
    }
    CpuSets sets(pes);
    for (size_t unit = 0; unit < length * pes; ++unit) {
      CPU_OR(&sets[unit / length], &sets[unit / length], &units[unit % units.size()]);
    }
    return sets;
  }

  // With --map-by the PEs take one core after another. Without, they are as far apart as can be.
  CpuSets single_cpus(size_t pes) const {
    const bool binds_threads = policy_.bind_level == Level::kHardwareThread;
    const CpuSets& units =
        deals_hardware_threads() || (binds_threads && pes > cores_.size()) ? threads_ : cores_;
    const bool packed =
        policy_.map_level || policy_.host_order != PlacementPolicy::HostOrder::kDefault;
    CpuSets sets;
    for (size_t index = 0; index < pes; ++index) {
      const size_t run = packed ? index / pes_per_cpu() % units.size() : index * units.size() / pes;
      sets.push_back(binds_threads ? touching(threads_, units[run]).front() : units[run]);
    }
    return sets;
  }

  size_t pes_per_cpu() const {
    return policy_.map_level <= Level::kCore ? static_cast<size_t>(policy_.pes_per_part.value_or(1))
                                             : 1;
  }

  // Whole cores if there are enough, and never fewer CPUs than Slurm's --cpus-per-task promises.
  CpuSets shares(size_t pes) const {
    const int promised = std::max(number_in("SLURM_CPUS_PER_TASK").value_or(1), 1);
    for (const CpuSets* units : {&cores_, &threads_}) {
      CpuSets sets = equal_shares(*units, pes);
      if (std::ranges::all_of(sets,
                              [&](const cpu_set_t& it) { return CPU_COUNT(&it) >= promised; }))
        return sets;
    }
    return CpuSets(pes, union_of(threads_));
  }

  const PlacementPolicy& policy_;
  CpuSets cores_;
  CpuSets threads_;
};

size_t domain_of(size_t index, size_t pes, size_t domains, const PlacementPolicy& policy) {
  if (policy.pes_per_part) return index / static_cast<size_t>(*policy.pes_per_part) % domains;
  if (policy.numbering == PlacementPolicy::Numbering::kInBlocks) return index * domains / pes;
  return index % domains;
}

}  // namespace

CpuSets cpus_of_pes(const PlacementPolicy& policy, int host_pes, const Topology& topology) {
  if (policy.unbound) return {};
  const CpuSets domains = policy.map_level > Level::kCore
                              ? topology.parts(*policy.map_level)
                              : CpuSets{union_of(topology.parts(Level::kHardwareThread))};
  CpuSets cpus(static_cast<size_t>(host_pes));
  std::vector<std::vector<size_t>> members(domains.size());
  for (size_t index = 0; index < cpus.size(); ++index) {
    members[domain_of(index, cpus.size(), domains.size(), policy)].push_back(index);
  }
  for (size_t domain = 0; domain < domains.size(); ++domain) {
    const CpuSets sets = Domain(topology, policy, domains[domain]).divide(members[domain].size());
    for (size_t i = 0; i < sets.size(); ++i) cpus[members[domain][i]] = sets[i];
  }
  if (policy.bind_level > Level::kHardwareThread) {
    const CpuSets parts = topology.parts(*policy.bind_level);
    for (cpu_set_t& set : cpus) set = union_of(touching(parts, set));
  }
  return cpus;
}

void bind_to(const CpuSets& cpus, int index) noexcept {
  if (!cpus.empty()) sched_setaffinity(0, sizeof(cpu_set_t), &cpus[static_cast<size_t>(index)]);
}

void report_binding(int pe) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "Cpus_allowed_list:") {
  }
  status >> word;
  write_all(STDERR_FILENO,
            fmt::format("oshrun: PE {} on {} may run on CPUs {}\n", pe, this_host(), word));
}

}  // namespace pgas::oshrun
