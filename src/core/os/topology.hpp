#pragma once

#include <sched.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

struct hwloc_topology;

namespace pgas {

// The part of the host that this process may run on.
class Topology {
 public:
  Topology();

  hwloc_topology* get() const noexcept { return topology_.get(); }
  int cores() const noexcept;
  int hardware_threads() const noexcept;

  // Splits the CPUs into `count` shares, keeping nearby CPUs together. Shares are whole cores if
  // there are enough cores, and overlap only if `count` exceeds the number of hardware threads.
  std::vector<cpu_set_t> shares(int count) const;

  // Gives each of `count` PEs one core. Cores count alike, however many hardware threads each has.
  std::vector<cpu_set_t> single_cores(int count) const;

  std::string describe() const;

 private:
  struct Destroy {
    void operator()(hwloc_topology* topology) const noexcept;
  };

  int core_depth() const noexcept;
  cpu_set_t cpus_of(int depth, int64_t first, int64_t end) const;

  std::unique_ptr<hwloc_topology, Destroy> topology_;
};

}  // namespace pgas
