#include "core/strided.hpp"

#include <cstring>

namespace pgas {
namespace {

// Inlined with a constant `block_bytes`, each copy is a single load and store.
[[gnu::always_inline]] inline void copy_blocks(std::byte* dest, const std::byte* source,
                                               Strides shape, size_t block_bytes) noexcept {
#pragma GCC unroll 4
  for (size_t block = 0; block < shape.blocks; ++block) {
    std::memmove(dest + static_cast<ptrdiff_t>(block * shape.dest_step),
                 source + static_cast<ptrdiff_t>(block * shape.source_step), block_bytes);
  }
}

}  // namespace

void copy_strided(std::byte* dest, const std::byte* source, const Strides& shape) noexcept {
  switch (shape.block_bytes) {
    case 1:
      return copy_blocks(dest, source, shape, 1);
    case 2:
      return copy_blocks(dest, source, shape, 2);
    case 4:
      return copy_blocks(dest, source, shape, 4);
    case 8:
      return copy_blocks(dest, source, shape, 8);
    case 16:
      return copy_blocks(dest, source, shape, 16);
    default:
      return copy_blocks(dest, source, shape, shape.block_bytes);
  }
}

}  // namespace pgas
