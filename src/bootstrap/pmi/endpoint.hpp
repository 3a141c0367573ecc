// Finds the PMI-1 server of the launcher that has started this task.
#pragma once

#include <optional>

#include "core/os/file.hpp"

namespace pgas::pmi {

struct Endpoint {
  // Whether a launcher's variables name a server: PMI_FD, or Hydra's PMI_PORT.
  static bool is_named();

  // Whether PMI_FD is this task's own, and not a leftover from a launcher further out.
  static bool is_inherited();

  // Throws if the server cannot be reached.
  static Endpoint open();

  File socket;
  int rank;
  int size;
  // The number under which this process had the socket, which is where an MPI looks for it.
  std::optional<int> inherited_as;
};

}  // namespace pgas::pmi
