#include "am/rendezvous/neighbour_memory.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "core/error.hpp"

namespace pgas::am {

NeighbourMemory::NeighbourMemory(const State& state) : state_(state) {
  Identity& own = *state.own<Identity>(state_.layout.identity);
  own.pid = getpid();
  own.secret_address = &own.secret;
  checked(getentropy(&own.secret, sizeof own.secret), "draw a secret");
}

bool NeighbourMemory::read(int pe, std::span<std::byte> dest, uintptr_t source) const {
  const Identity* theirs = state_.on<Identity>(pe, state_.layout.identity);
  if (theirs == nullptr) return false;
  if (pe == state_.router.pe()) {
    std::memcpy(dest.data(), reinterpret_cast<const void*>(source), dest.size());
    return true;
  }
  uint64_t secret = 0;
  const std::array<iovec, 2> local{{{&secret, sizeof secret}, {dest.data(), dest.size()}}};
  const std::array<iovec, 2> remote{{{const_cast<uint64_t*>(theirs->secret_address), sizeof secret},
                                     {reinterpret_cast<void*>(source), dest.size()}}};
  const ssize_t copied = process_vm_readv(theirs->pid, local.data(), 2, remote.data(), 2, 0);
  return copied == static_cast<ssize_t>(sizeof secret + dest.size()) && secret == theirs->secret;
}

}  // namespace pgas::am
