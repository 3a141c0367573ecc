#include "core/os/topology.hpp"

#include <hwloc.h>
#include <hwloc/glibc-sched.h>

#include <array>

#include "core/config/variable.hpp"
#include "core/error.hpp"

namespace pgas {

void Topology::Destroy::operator()(hwloc_topology* topology) const noexcept {
  hwloc_topology_destroy(topology);
}

Topology::Topology(const char* synthetic) {
  // hwloc's plugins find devices that we do not use, load slowly, and try to open X displays.
  const ScopedVariables no_plugins({"HWLOC_PLUGINS_PATH="});
  hwloc_topology_t topology = nullptr;
  checked(hwloc_topology_init(&topology), "start hwloc");
  topology_.reset(topology);
  // The x86 component visits every CPU, only to add details that we do not use.
  hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  if (synthetic != nullptr) {
    checked(hwloc_topology_set_synthetic(topology, synthetic), "describe a host");
  } else {
    hwloc_topology_set_flags(
        topology, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM | HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING);
  }
  checked(hwloc_topology_load(topology), "read the host's topology");
}

int Topology::cores() const noexcept {
  return static_cast<int>(hwloc_get_nbobjs_by_depth(topology_.get(), core_depth()));
}

int Topology::hardware_threads() const noexcept {
  return hwloc_get_nbobjs_by_type(topology_.get(), HWLOC_OBJ_PU);
}

std::vector<cpu_set_t> Topology::parts(Level level) const {
  constexpr std::array kTypes = {HWLOC_OBJ_PU,      HWLOC_OBJ_CORE,    HWLOC_OBJ_L1CACHE,
                                 HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L3CACHE, HWLOC_OBJ_NUMANODE,
                                 HWLOC_OBJ_PACKAGE};
  int depth = level == Level::kCore
                  ? core_depth()
                  : hwloc_get_type_depth(get(), kTypes[static_cast<size_t>(level)]);
  if (depth == HWLOC_TYPE_DEPTH_UNKNOWN || depth == HWLOC_TYPE_DEPTH_MULTIPLE) depth = 0;
  std::vector<cpu_set_t> sets;
  cpu_set_t seen{};
  for (hwloc_obj* part = nullptr;
       (part = hwloc_get_next_obj_by_depth(get(), depth, part)) != nullptr;) {
    cpu_set_t cpus;
    hwloc_cpuset_to_glibc_sched_affinity(get(), part->cpuset, &cpus, sizeof cpus);
    // A NUMA node may have no CPUs, or those of another with a different kind of memory.
    const int before = CPU_COUNT(&seen);
    CPU_OR(&seen, &seen, &cpus);
    if (CPU_COUNT(&seen) > before) sets.push_back(cpus);
  }
  return sets;
}

int Topology::core_depth() const noexcept {
  return hwloc_get_type_or_below_depth(get(), HWLOC_OBJ_CORE);
}

std::string Topology::describe() const {
  return fmt::format("packages {}, NUMA nodes {}, cores {}, hardware threads {}",
                     hwloc_get_nbobjs_by_type(topology_.get(), HWLOC_OBJ_PACKAGE),
                     hwloc_get_nbobjs_by_type(topology_.get(), HWLOC_OBJ_NUMANODE), cores(),
                     hardware_threads());
}

}  // namespace pgas
