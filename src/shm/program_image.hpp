#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "memory/address_map.hpp"

namespace pgas::shm {

// Where the executable's variables lie. Those of shared libraries are not symmetric.
struct ProgramImage {
  struct Piece {
    std::span<std::byte> pages;
    // The bytes at the start that came from the executable's file. The rest began as zeros.
    size_t loaded_bytes;
  };

  static ProgramImage find();

  // Tells executables apart: a hash of the linker's build ID, or else of the code and constants.
  static uint64_t identity();

  // Whether the executable itself uses or defines the dynamic symbol `name`.
  static bool names_symbol(std::string_view name);

  // From the first writable piece to the end of the last, with whatever lies between.
  std::span<std::byte> all_writable() const noexcept;

  // There is usually one piece. Large code models add more, with gaps or constants between them.
  std::vector<Piece> writable;
  // From the first writable piece on, up to any constants.
  std::span<std::byte> globals;
  // All that precedes `globals`: code, constants, and what is read-only after relocation.
  std::span<std::byte> constants;
  // Each writable piece, and each run of constants after the first writable piece.
  std::vector<ImagePart> parts;
};

}  // namespace pgas::shm
