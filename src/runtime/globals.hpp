#pragma once

#include <optional>
#include <string>

#include "core/file.hpp"
#include "shm/program_image.hpp"
#include "shm/shared_globals.hpp"

namespace pgas {

// The executable's global variables. They move into shared memory when the library is loaded,
// which is the last moment at which a program is sure to have no other threads.
class Globals {
 public:
  // Never destroyed, as a program may fork or communicate from its last destructor.
  static Globals& of_this_process();

  const shm::ProgramImage& image() const noexcept { return image_; }

  // Null if they could not be moved.
  const File* file() const noexcept { return shared_ ? &shared_->file() : nullptr; }
  const std::string& why_not_moved() const noexcept { return why_not_moved_; }

 private:
  Globals();

  static void before_fork() noexcept;
  static void after_fork_in_parent() noexcept;
  static void after_fork_in_child() noexcept;

  shm::ProgramImage image_ = shm::ProgramImage::find();
  std::optional<shm::SharedGlobals> shared_;
  std::string why_not_moved_;
};

}  // namespace pgas
