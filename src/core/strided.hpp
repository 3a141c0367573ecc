#pragma once

#include <cstddef>

namespace pgas {

// The shape of a strided copy, in bytes. A step runs from one block's start to the next one's. A
// step backwards has wrapped around.
struct Strides {
  size_t block_bytes;
  size_t blocks;
  size_t dest_step;
  size_t source_step;
};

void copy_strided(std::byte* dest, const std::byte* source, const Strides& shape) noexcept;

}  // namespace pgas
