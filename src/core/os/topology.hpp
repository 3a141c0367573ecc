#pragma once

#include <sched.h>

#include <memory>
#include <string>
#include <vector>

struct hwloc_topology;

namespace pgas {

// The part of the host that this process may run on.
class Topology {
 public:
  // From the smallest part of a host upwards.
  enum class Level { kHardwareThread, kCore, kL1Cache, kL2Cache, kL3Cache, kNuma, kSocket };

  // Describes another host if it is given hwloc's notation for one, such as "package:2 core:8
  // pu:2".
  explicit Topology(const char* synthetic = nullptr);

  hwloc_topology* get() const noexcept { return topology_.get(); }
  int cores() const noexcept;
  int hardware_threads() const noexcept;

  // The CPUs of each part of a level, with parts that are close together in a row. If the host has
  // no such parts, hardware threads stand in for cores, and the whole host for any other level.
  std::vector<cpu_set_t> parts(Level level) const;

  std::string describe() const;

 private:
  struct Destroy {
    void operator()(hwloc_topology* topology) const noexcept;
  };

  int core_depth() const noexcept;

  std::unique_ptr<hwloc_topology, Destroy> topology_;
};

}  // namespace pgas
