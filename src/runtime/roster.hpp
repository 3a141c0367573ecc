#pragma once

#include <sched.h>

#include <vector>

#include "am/plan.hpp"
#include "core/adapter.hpp"
#include "core/bootstrap.hpp"
#include "core/settings.hpp"
#include "shm/file_exchange.hpp"
#include "shm/node_memory.hpp"

namespace pgas {

// What the PEs tell each other at start-up, checked and boiled down.
struct Roster {
  // What this PE brings.
  struct Own {
    const Settings& settings;
    const am::Plan& messages;
    size_t globals_bytes;
    shm::FileExchange::Address node_address;
    const Adapter* adapter;  // Null if there is none.
  };

  // Collective. Throws if the PEs differ where they must not.
  static Roster gather(Bootstrap& bootstrap, const Own& own);

  static NetworkAddress network_address(const Bootstrap& bootstrap, int pe);

  std::vector<int> node_pes() const;

  std::vector<shm::NodeMemory::Member> node;
  int pes_per_node;
  AtomicReach atomic_reach;  // The least of all adapters'.
  size_t heap_capacity;
  cpu_set_t cpus;  // All that the PEs of this host may run on.
  bool crowded;    // The host has more PEs than that.
};

}  // namespace pgas
