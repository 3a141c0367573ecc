#pragma once

#include <shmem.h>

#include <string>
#include <vector>

#include "oshcheck/collectives.hpp"

namespace pgas::oshcheck {

// Whom this PE talks to. The PEs that have the same rank on their nodes form a ring, so every PE
// crosses the network, and none needs more than two peers. In a job of one node, all form one ring.
struct Ring {
  struct Peer {
    int pe;
    int node;  // Nodes are numbered in the order of their first PEs, which are their leaders.
    std::string name;  // "PE 7 on b"
  };

  // Collective.
  static Ring join();

  // Collective. Gives each leader the `own` of all leaders, and other PEs nothing.
  template <class T>
  std::vector<T> of_each_node(const T& own) const {
    return leaders != SHMEM_TEAM_INVALID ? allgather(leaders, own) : std::vector<T>();
  }

  shmem_team_t leaders;  // Invalid on other PEs.
  int node_rank;
  int smallest_node;  // In PEs, as is the next.
  int largest_node;
  Peer previous;
  Peer next;
};

std::string host_name();

}  // namespace pgas::oshcheck
