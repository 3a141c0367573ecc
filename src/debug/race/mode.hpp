// PGAS_RACE. The mode turns the program's calls into accesses and order, for the detector to judge.
#pragma once

#include "core/config/settings.hpp"
#include "debug/race/hooks.hpp"

namespace pgas::debug::race {

size_t shared_bytes(int n_pes) noexcept;

// `shared` has shared_bytes() in the library segment.
RaceHooks& add_mode(ModeList& all, const JobParts& parts, Location shared,
                    const Settings& settings);

}  // namespace pgas::debug::race
