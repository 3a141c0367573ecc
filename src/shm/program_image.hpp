#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace pgas::shm {

// Where the executable's variables lie. Those of shared libraries are not symmetric.
struct ProgramImage {
  struct Piece {
    std::span<std::byte> pages;
    // The bytes at the start that came from the executable's file. The rest began as zeros.
    size_t loaded_bytes;
  };

  static ProgramImage find();

  // Usually one. Large code models add more, with gaps between them.
  std::vector<Piece> writable;
  // From the first writable piece to the end of the last.
  std::span<std::byte> globals;
  // All that comes before: code, constants, and what is read-only after relocation.
  std::span<std::byte> constants;
  // If this differs between two executables, so do the places of their variables.
  size_t shape = 0;
};

}  // namespace pgas::shm
