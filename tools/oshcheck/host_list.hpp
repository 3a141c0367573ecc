#pragma once

#include <span>
#include <string>

namespace pgas::oshcheck {

// Writes names as Slurm does, such as "login,node[01-16,20]". After a line's worth it only counts
// the rest.
std::string host_list(std::span<const std::string> names);

}  // namespace pgas::oshcheck
