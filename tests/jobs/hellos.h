#pragma once

#include <string>

namespace jobs {

// What `scenario hello` prints in a job of that size.
inline std::string hellos(long pes) {
  std::string lines;
  for (long pe = 0; pe < pes; ++pe) {
    lines += "PE " + std::to_string(pe) + " of " + std::to_string(pes) + "\n";
  }
  return lines;
}

}  // namespace jobs
