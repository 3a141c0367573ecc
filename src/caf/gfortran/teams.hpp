// The parts of the team statements and of the inquiries that all dialects share.
#pragma once

#include "caf/gfortran/descriptor.hpp"
#include "caf/image_states.hpp"
#include "caf/team.hpp"

namespace pgas::caf::gfortran {

// A variable of TEAM_TYPE holds a pointer to a Team. This throws if it is undefined.
Team& checked_team(Team* value);

// For an optional argument, which is null for the current team.
const Team& team_or_current(Team* value);

void form_team(int number, const int* new_index, Team** variable);
void end_team();

int image_status(int index, const Team& team);

// Gives FAILED_IMAGES or STOPPED_IMAGES as a new array.
void list_images(Descriptor& result, ImageState state, const Team& team, const int* kind);

}  // namespace pgas::caf::gfortran
