// The processes that this one descends from, as /proc shows them.
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

namespace pgas {

struct Ancestor {
  // These find nothing in another user's process.
  // The entries "NAME=value" that it was started with.
  std::vector<std::string> environment() const;
  bool maps_file(std::string_view part_of_path) const;

  // Its first argument, which some daemons rewrite.
  std::string title() const;

  pid_t pid;
  std::string name;
};

// From the parent upwards.
std::vector<Ancestor> ancestors();

}  // namespace pgas
