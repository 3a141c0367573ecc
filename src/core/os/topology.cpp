#include "core/os/topology.hpp"

#include <hwloc.h>
#include <hwloc/glibc-sched.h>

#include <algorithm>

#include "core/config/variable.hpp"
#include "core/error.hpp"

namespace pgas {

void Topology::Destroy::operator()(hwloc_topology* topology) const noexcept {
  hwloc_topology_destroy(topology);
}

Topology::Topology() {
  // hwloc's plugins find devices that we do not use, load slowly, and try to open X displays.
  const ScopedVariables no_plugins({"HWLOC_PLUGINS_PATH="});
  hwloc_topology_t topology = nullptr;
  checked(hwloc_topology_init(&topology), "start hwloc");
  topology_.reset(topology);
  // The x86 component visits every CPU, only to add details that we do not use.
  hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  hwloc_topology_set_flags(
      topology, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM | HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING);
  checked(hwloc_topology_load(topology), "read the host's topology");
}

int Topology::cores() const noexcept {
  return static_cast<int>(hwloc_get_nbobjs_by_depth(topology_.get(), core_depth()));
}

int Topology::hardware_threads() const noexcept {
  return hwloc_get_nbobjs_by_type(topology_.get(), HWLOC_OBJ_PU);
}

std::vector<cpu_set_t> Topology::shares(int count) const {
  const bool whole_cores = count <= cores();
  const int depth = whole_cores ? core_depth() : hwloc_get_type_depth(get(), HWLOC_OBJ_PU);
  const int64_t units = whole_cores ? cores() : hardware_threads();
  std::vector<cpu_set_t> sets;
  for (int64_t index = 0; index < count; ++index) {
    const int64_t first = index * units / count;
    sets.push_back(cpus_of(depth, first, std::max(first + 1, (index + 1) * units / count)));
  }
  return sets;
}

std::vector<cpu_set_t> Topology::single_cores(int count) const {
  std::vector<cpu_set_t> sets;
  for (int64_t index = 0; index < count; ++index) {
    const int64_t core = index * cores() / count;
    sets.push_back(cpus_of(core_depth(), core, core + 1));
  }
  return sets;
}

int Topology::core_depth() const noexcept {
  return hwloc_get_type_or_below_depth(get(), HWLOC_OBJ_CORE);
}

// hwloc numbers the objects of a depth so that those which are close together are in a row.
cpu_set_t Topology::cpus_of(int depth, int64_t first, int64_t end) const {
  cpu_set_t all{};
  for (int64_t index = first; index < end; ++index) {
    const hwloc_obj* object = hwloc_get_obj_by_depth(get(), depth, static_cast<unsigned>(index));
    cpu_set_t own;
    hwloc_cpuset_to_glibc_sched_affinity(get(), object->cpuset, &own, sizeof own);
    CPU_OR(&all, &all, &own);
  }
  return all;
}

std::string Topology::describe() const {
  return fmt::format("packages {}, NUMA nodes {}, cores {}, hardware threads {}",
                     hwloc_get_nbobjs_by_type(topology_.get(), HWLOC_OBJ_PACKAGE),
                     hwloc_get_nbobjs_by_type(topology_.get(), HWLOC_OBJ_NUMANODE), cores(),
                     hardware_threads());
}

}  // namespace pgas
