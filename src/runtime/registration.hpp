// Opens the program's own buffers to other PEs, and closes them again.
#pragma once

#include <span>

#include "runtime/job.hpp"

namespace pgas {

// `buffer` is not empty. Returns false if it exceeds a limit of the network or the library.
bool register_buffer(Job& job, std::span<std::byte> buffer);
void unregister_buffer(Job& job, void* start);

}  // namespace pgas
