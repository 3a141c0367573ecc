#pragma once

#include "core/os/file.hpp"
#include "shm/program_image.hpp"

namespace pgas::shm {

// The executable's global variables, moved onto a file that other PEs can map. They keep their
// addresses and values, and never move back.
class SharedGlobals {
 public:
  // Throws, with nothing changed that the program could notice, if the variables cannot be moved.
  explicit SharedGlobals(ProgramImage image);

  const File& file() const noexcept { return file_; }

  // A forked child must not share its parent's variables. So the parent takes a snapshot just
  // before the fork, and the child maps it over the variables. The program's allocator is locked
  // meanwhile, so these methods neither allocate nor throw. They give null or false on a failure.
  std::byte* take_snapshot() const noexcept;
  void drop_snapshot(std::byte* snapshot) const noexcept;
  bool replace_with(std::byte* snapshot) const noexcept;

 private:
  size_t offset_of(const std::byte* address) const noexcept;
  void store(const ProgramImage::Piece& piece, const File& page_map,
             std::span<uint64_t> entries) const;

  ProgramImage image_;
  File file_;
};

}  // namespace pgas::shm
