#pragma once

#include <string>

#include "command.h"

namespace jobs {

// Puts the line that the program has printed in the place of @.
inline std::string with_line(std::string pattern, const Result& result) {
  return pattern.replace(pattern.find('@'), 1, result.out.substr(0, result.out.find('\n')));
}

inline const std::string kApart =
    "PGAS_TRANSPORT=ucx PGAS_PES_PER_NODE=1 UCX_TLS=tcp UCX_NET_DEVICES=lo ";

}  // namespace jobs
