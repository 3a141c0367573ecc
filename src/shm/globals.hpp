#pragma once

#include <optional>
#include <string>

#include "core/os/file.hpp"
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

  // Null if the variables could not be moved.
  const File* file() const noexcept;
  const std::string& why_not_moved() const noexcept { return why_not_moved_; }

 private:
  Globals();

  shm::ProgramImage image_ = shm::ProgramImage::find();
  std::optional<shm::SharedGlobals> shared_;
  std::string why_not_moved_ = "this process was forked";
};

}  // namespace pgas
