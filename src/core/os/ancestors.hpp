// The ancestors of this process, as /proc shows them.
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

#include "core/os/file.hpp"

namespace pgas {

struct Ancestor {
  // These methods find nothing if the process belongs to another user.
  // The entries "NAME=value" that the process was started with.
  std::vector<std::string> environment() const;
  bool maps_file(std::string_view part_of_path) const;
  bool has_thread(std::string_view start_of_name) const;

  // The process's argv[0], which some daemons rewrite.
  std::string title() const;

  pid_t pid;
  std::string name;
};

// From the parent upwards.
std::vector<Ancestor> ancestors();

// A pidfd, which becomes readable when the process ends. If it is empty, errno says why.
File open_process(pid_t pid) noexcept;

}  // namespace pgas
