#pragma once

#include <string>
#include <vector>

namespace pgas::oshrun {

// The shared libraries that a program itself names. There are none for a script, or for a program
// that cannot be found or read.
std::vector<std::string> libraries_linked_by(const std::string& program);

}  // namespace pgas::oshrun
