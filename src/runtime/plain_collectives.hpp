// Blocking collectives on memory that need not be symmetric.
#pragma once

#include <optional>

#include "am/collective.hpp"
#include "runtime/job.hpp"

namespace pgas {

// A broadcast or a reduction.
void carry_out(Job& job, coll::Team& team, const am::CollectiveArgs& errand);

// As Teams::split(), for the members that give the same color. A negative one is left out.
std::optional<coll::Team*> split_by_color(Job& job, coll::Team& parent, int color, int key);

}  // namespace pgas
