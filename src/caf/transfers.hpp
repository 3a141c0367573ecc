#pragma once

#include "caf/messages.hpp"
#include "caf/ordering.hpp"
#include "caf/section.hpp"

namespace pgas::caf {

// Assignments whose sides may be on any images. Any thread may make these calls.
class Transfers {
 public:
  // Collective.
  Transfers(Messages& messages, Ordering& ordering);

  // An intrinsic assignment: it converts, spreads a scalar, and lets the two sides overlap.
  void assign(const Section& dest, const Section& source);

  void put(Address dest, const void* source, size_t bytes);
  void get(void* dest, Address source, size_t bytes);

 private:
  // Takes sections of one type and shape, of which at least one is mapped.
  void copy(const Section& dest, const Section& source);

  // These take the elements one after another in `packed`.
  void write(const Section& dest, const std::byte* packed);
  void read(std::byte* packed, const Section& source);

  Messages& messages_;
  Ordering& ordering_;
  int write_private_;
  int read_private_;
};

}  // namespace pgas::caf
