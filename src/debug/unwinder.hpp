// Walks the calling thread's stack in some nanoseconds a frame, where the C++ runtime's unwinder
// takes a microsecond. It asks that unwinder once for each return address, and remembers the
// answer.
#pragma once

#include <cstdint>

namespace pgas::debug {

// The innermost return address for which `wanted` holds, or 0. If `first` is given, the frames
// below the one that it returns to are passed over. Each call must pass the same function, as its
// verdicts are remembered too.
uintptr_t find_return_address(bool (*wanted)(uintptr_t), uintptr_t first = 0);

}  // namespace pgas::debug
