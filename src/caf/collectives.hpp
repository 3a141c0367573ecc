// The collective subroutines. Each takes a section of the calling image.
#pragma once

#include "caf/agreement.hpp"
#include "caf/section.hpp"

namespace pgas::caf {

void co_broadcast(const Team& team, const Section& data, int source_image);

// With a `result_image` of 0 all images get the result. Otherwise the others keep their values.
void co_reduce(const Team& team, Collective statement, const Section& data, const Operator& op,
               int result_image);

// The operator of CO_SUM, CO_MIN or CO_MAX. It refers to `type`.
Operator intrinsic_operator(Collective statement, const Type& type);

}  // namespace pgas::caf
