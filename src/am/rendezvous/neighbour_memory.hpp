#pragma once

#include <sys/types.h>

#include <cstdint>
#include <span>

#include "am/state.hpp"

namespace pgas::am {

// Reads the private memory of PEs on this node, where the kernel allows that.
class NeighbourMemory {
 public:
  // Also publishes this PE's Identity, so that its neighbours can read its memory.
  explicit NeighbourMemory(const State& state);

  // Returns false if the kernel forbids the read, or if `pe` is on another node.
  bool read(int pe, std::span<std::byte> dest, uintptr_t source) const;

 private:
  // In another pid namespace, `pid` names a different process. So each read also fetches the word
  // at `secret_address`, which must equal `secret`.
  struct Identity {
    pid_t pid;
    uint64_t secret;
    const uint64_t* secret_address;
  };

  const State& state_;
};

}  // namespace pgas::am
