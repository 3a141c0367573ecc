// Rendezvous. A sender lends a large payload, and only its description travels. The receiver takes
// as much as it has room for, and ends the loan with one FIN.
#pragma once

#include <cstdint>

#include "core/segment.hpp"

namespace pgas::am {

struct Loan {
  uint64_t bytes;
  uintptr_t address;  // In the sender's process.
  Location where;     // Only if it is symmetric.
  bool symmetric;
  bool exposed;  // To the network, under this key.
  uint32_t key;
  uint32_t fin_slot;
};

// What a receiver writes into the sender's FIN slot, which is zero until then. One that cannot read
// the payload first writes how many bytes it wants sent in pieces.
inline constexpr uint64_t kFin = UINT64_MAX;

}  // namespace pgas::am
