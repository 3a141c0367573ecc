#include "oshcheck/ring.hpp"

#include <unistd.h>

#include <array>
#include <climits>

#include "core/error.hpp"

namespace pgas::oshcheck {
namespace {

struct Identity {
  int node;
  std::array<char, HOST_NAME_MAX + 1> host;
};
Identity identity;  // Symmetric.

Ring::Peer peer_at(shmem_team_t ring, int distance) {
  const int size = shmem_team_n_pes(ring);
  const int rank = (shmem_team_my_pe(ring) + size + distance) % size;
  const int pe = shmem_team_translate_pe(ring, rank, SHMEM_TEAM_WORLD);
  Identity its{};
  shmem_getmem(&its, &identity, sizeof its, pe);
  return {pe, its.node, fmt::format("PE {} on {}", pe, its.host.data())};
}

}  // namespace

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  checked(gethostname(name.data(), HOST_NAME_MAX), "read this host's name");
  return name.data();
}

Ring Ring::join() {
  const int node_rank = shmem_team_my_pe(SHMEM_TEAM_SHARED);
  const int node_size = shmem_team_n_pes(SHMEM_TEAM_SHARED);
  shmem_team_t column = SHMEM_TEAM_INVALID;
  if (shmemx_team_split(SHMEM_TEAM_WORLD, node_rank, 0, nullptr, 0, &column) != 0) {
    throw Error("cannot make a team");
  }
  identity.node = shmem_team_my_pe(column);
  shmemx_broadcast(SHMEM_TEAM_SHARED, &identity.node, sizeof identity.node, 0);
  host_name().copy(identity.host.data(), HOST_NAME_MAX);
  shmem_barrier_all();

  shmem_team_t ring = node_size == shmem_n_pes() ? SHMEM_TEAM_WORLD : column;
  return {.leaders = node_rank == 0 ? column : SHMEM_TEAM_INVALID,
          .node_rank = node_rank,
          .smallest_node = reduced(SHMEM_TEAM_WORLD, node_size, std::ranges::min),
          .largest_node = reduced(SHMEM_TEAM_WORLD, node_size, std::ranges::max),
          .previous = peer_at(ring, -1),
          .next = peer_at(ring, 1)};
}

}  // namespace pgas::oshcheck
