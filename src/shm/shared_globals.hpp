#pragma once

#include <vector>

#include "core/file.hpp"
#include "core/mapping.hpp"
#include "shm/program_image.hpp"

namespace pgas::shm {

// The executable's global variables, moved onto a file that other PEs can map. They keep their
// addresses and values, and never move back.
class SharedGlobals {
 public:
  // Throws, with nothing changed that the program could notice, if they cannot be moved.
  explicit SharedGlobals(ProgramImage image);

  const File& file() const noexcept { return file_; }

  // A forked child must not share its parent's variables. So the parent takes a copy just before
  // the fork, and the child puts that in their place.
  using Snapshot = std::vector<Mapping>;
  Snapshot snapshot() const;
  void replace_with(Snapshot snapshot) const;

 private:
  size_t offset_of(const std::byte* address) const noexcept;
  void store(const ProgramImage::Piece& piece, const File& page_map) const;
  Mapping private_copy(std::span<std::byte> pages) const;

  ProgramImage image_;
  File file_;
};

}  // namespace pgas::shm
