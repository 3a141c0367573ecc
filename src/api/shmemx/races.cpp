// The race detector's calls: the program's marks, and the entry of the hooks from `oshcc --race`.
#include <shmemx.h>

#include "api/entry.hpp"
#include "api/remote_addresses.hpp"
#include "debug/race/instrumentation.hpp"

namespace pgas::api {

PGAS_EXPORT void shmemx_race_allow(const void* start, size_t bytes) {
  with_job(__func__, [&](Job&) {
    plain_buffer("start", start, bytes);
    if (bytes != 0) debug::tell(&debug::RaceHooks::intend_races_on, start, bytes);
  });
}

PGAS_EXPORT void shmemx_race_begin() {
  with_job(__func__, [](Job&) { debug::tell(&debug::RaceHooks::intend_races, true); });
}

PGAS_EXPORT void shmemx_race_end() {
  with_job(__func__, [](Job&) { debug::tell(&debug::RaceHooks::intend_races, false); });
}

PGAS_EXPORT void pgas_race_event_v1(uintptr_t start, uintptr_t bytes, uintptr_t site,
                                    uintptr_t detail, pgas_race_event event) {
  guarded("--race", [&] { debug::race::on_program_event(start, bytes, site, detail, event); });
}

}  // namespace pgas::api
