#pragma once

#include <sched.h>

#include <vector>

#include "am/plan.hpp"
#include "core/bootstrap.hpp"
#include "core/settings.hpp"
#include "shm/file_exchange.hpp"
#include "shm/node_memory.hpp"

namespace pgas {

// What the PEs tell each other at start-up, checked and boiled down.
struct Roster {
  // Collective. Throws if the PEs differ where they must not.
  static Roster gather(Bootstrap& bootstrap, const Settings& settings, const am::Plan& messages,
                       size_t globals_bytes, const shm::FileExchange::Address& address);

  std::vector<int> node_pes() const;

  std::vector<shm::NodeMemory::Member> node;
  size_t heap_capacity;
  cpu_set_t cpus;  // All that the PEs of this host may run on.
  bool crowded;    // The host has more PEs than that.
};

}  // namespace pgas
