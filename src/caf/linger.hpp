#pragma once

#include "caf/image_states.hpp"
#include "caf/messages.hpp"
#include "caf/team.hpp"

namespace pgas::caf {

// For an image that has ended: takes part in the agreements of all its teams, and serves other
// images, until every image has ended.
void linger(Team& initial, ImageState state, Messages& messages);

}  // namespace pgas::caf
