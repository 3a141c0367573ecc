// The library's side of the hooks that `oshcc --race` links into a program.
#pragma once

#include "debug/race/runs.h"

namespace pgas::debug::race {

// As pgas_race_event_v1().
void on_program_event(uintptr_t start, uintptr_t bytes, uintptr_t site, uintptr_t detail,
                      pgas_race_event event);

}  // namespace pgas::debug::race
