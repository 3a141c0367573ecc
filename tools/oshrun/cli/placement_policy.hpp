// What the user asks of the PEs' places, in the terms of Open MPI's and Hydra's flags.
#pragma once

#include <optional>
#include <string_view>

#include "core/os/topology.hpp"

namespace pgas::oshrun {

struct PlacementPolicy {
  // How the PEs are dealt to the hosts: until a host's slots are full, or one to each in turn.
  enum class HostOrder { kDefault, kFill, kSpread };
  // Whether PEs with consecutive numbers are together, or on different hosts or parts of a host.
  enum class Numbering { kAsMapped, kInBlocks, kByHost };
  enum class Oversubscription { kDefault, kAllowed, kRefused };
  using Level = Topology::Level;

  // These take the values of the flags that they are named after, and throw on a bad one.
  void map_by(std::string_view text);
  void rank_by(std::string_view text);
  void bind_to(std::string_view text);

  // Whether PE 0 is on the first host, PE 1 on the second, and so on.
  bool is_round_robin() const noexcept;

  HostOrder host_order = HostOrder::kDefault;
  Numbering numbering = Numbering::kAsMapped;
  Oversubscription oversubscription = Oversubscription::kDefault;
  std::optional<int> pes_per_host;

  std::optional<Level> map_level;   // The parts of a host to which its PEs are dealt.
  std::optional<int> pes_per_part;  // Of map_level.
  std::optional<Level> bind_level;  // By default each PE gets an equal share.
  std::optional<int> cpus_per_pe;   // Cores, unless counts_hardware_threads.
  bool counts_hardware_threads = false;
  bool may_overload = false;  // Whether PEs may share the CPUs of cpus_per_pe.
  bool unbound = false;
};

}  // namespace pgas::oshrun
