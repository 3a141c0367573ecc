#pragma once

#include "bootstrap/bootstrap.hpp"
#include "net/ucx/address_set.hpp"
#include "net/ucx/context.hpp"

namespace pgas::ucx {

// UCX lets whoever connects to it write this PE's memory, and by itself listens on every interface.
// This is the least that the job needs instead.
struct Reach {
  // Collective.
  static Reach agree(Bootstrap& bootstrap, bool with_atomics);

  Context::Config context;
  AddressSet hosts;
};

}  // namespace pgas::ucx
