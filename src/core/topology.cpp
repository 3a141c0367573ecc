#include "core/topology.hpp"

#include <hwloc.h>
#include <hwloc/glibc-sched.h>

#include <climits>

#include "core/error.hpp"
#include "core/variable.hpp"

namespace pgas {
namespace {

using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

}  // namespace

void Topology::Destroy::operator()(hwloc_topology* topology) const noexcept {
  hwloc_topology_destroy(topology);
}

Topology::Topology() {
  // hwloc's plugins find devices that we do not use, load slowly, and try to open X displays.
  const ScopedVariable no_plugins("HWLOC_PLUGINS_PATH", "");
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
  const int depth = hwloc_get_type_or_below_depth(topology_.get(), HWLOC_OBJ_CORE);
  return static_cast<int>(hwloc_get_nbobjs_by_depth(topology_.get(), depth));
}

int Topology::hardware_threads() const noexcept {
  return hwloc_get_nbobjs_by_type(topology_.get(), HWLOC_OBJ_PU);
}

std::vector<cpu_set_t> Topology::shares(int count) const { return distribute(count, false); }

std::vector<cpu_set_t> Topology::single_cores(int count) const { return distribute(count, true); }

std::vector<cpu_set_t> Topology::distribute(int count, bool single_core) const {
  hwloc_topology_t topology = topology_.get();
  const int core_depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
  hwloc_obj_t root = hwloc_get_root_obj(topology);
  std::vector<hwloc_cpuset_t> parts(static_cast<size_t>(count));
  checked(hwloc_distrib(topology, &root, 1, parts.data(), static_cast<unsigned>(count),
                        count <= cores() ? core_depth : INT_MAX, 0),
          "share out the cores");

  std::vector<cpu_set_t> sets(parts.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    const Bitmap part(parts[i], hwloc_bitmap_free);
    const hwloc_const_cpuset_t cpus = single_core ? hwloc_get_next_obj_covering_cpuset_by_depth(
                                                        topology, part.get(), core_depth, nullptr)
                                                        ->cpuset
                                                  : part.get();
    hwloc_cpuset_to_glibc_sched_affinity(topology, cpus, &sets[i], sizeof(cpu_set_t));
  }
  return sets;
}

std::string Topology::describe() const {
  return fmt::format("packages {}, NUMA nodes {}, cores {}, hardware threads {}",
                     hwloc_get_nbobjs_by_type(topology_.get(), HWLOC_OBJ_PACKAGE),
                     hwloc_get_nbobjs_by_type(topology_.get(), HWLOC_OBJ_NUMANODE), cores(),
                     hardware_threads());
}

}  // namespace pgas
