#pragma once

#include <sys/types.h>

#include <cstdint>
#include <span>

#include "am/state.hpp"

namespace pgas::am {

// Reads the private memory of PEs on this node, where the kernel allows that.
class NeighbourMemory {
 public:
  // Also tells the neighbours how to read ours.
  explicit NeighbourMemory(const State& state);

  // Returns false if it is forbidden, or if `pe` is on another node.
  bool read(int pe, std::span<std::byte> dest, uintptr_t source) const;

 private:
  // In another pid namespace the same id is another process. So each read also fetches the secret,
  // from where the PE says that it has it.
  struct Identity {
    pid_t pid;
    uint64_t secret;
    const uint64_t* secret_address;
  };

  const State& state_;
};

}  // namespace pgas::am
