#pragma once

#include <sched.h>

#include <optional>
#include <vector>

#include "am/layout.hpp"
#include "bootstrap/bootstrap.hpp"
#include "core/config/settings.hpp"
#include "core/placement.hpp"
#include "runtime/backend.hpp"
#include "shm/file_exchange.hpp"
#include "shm/node_memory.hpp"

namespace pgas {

// What the PEs tell each other at start-up, checked and combined.
struct JobInfo {
  // This PE's input to gather().
  struct Own {
    const Settings& settings;
    const am::Layout& messages;
    size_t library_bytes;
    shm::FileExchange::Address node_address;
    const Backend& backend;
  };

  // Collective. Throws if the PEs differ where they must not.
  static JobInfo gather(Bootstrap& bootstrap, const Own& own);

  // Known before anything is exchanged.
  static PeSet own_node(const Bootstrap& bootstrap, const Settings& settings);

  // Whether `pe` runs this PE's executable. The call may have to ask another host.
  static bool runs_our_executable(const Bootstrap& bootstrap, int pe);

  std::vector<int> node_pes() const;

  std::vector<shm::NodeMemory::Member> node;
  std::vector<int> sockets;  // Of each PE in `node`, or -1 for one that is not bound to a socket.
  Placement placement;
  Backend::Shortfall shortfall;
  size_t host_pes;
  size_t heap_capacity;
  size_t quarantine_bytes;  // In addition to `heap_capacity`. It is 0 if the heap is to have none.
  size_t local_capacity;
  size_t node_budget;   // For the heaps of this node's PEs together.
  cpu_set_t cpus;       // All that the PEs of this host may run on.
  bool oversubscribed;  // The host has more PEs than `cpus`, or than its CPU quota can run.
  bool one_executable;
  bool has_memory_checker;  // On any PE.
};

}  // namespace pgas
