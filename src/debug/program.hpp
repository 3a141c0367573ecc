// Puts the program's own names to its code and its variables. Any thread may call anything.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "bootstrap/wait_state.hpp"
#include "debug/symbols.hpp"
#include "debug/call_frame.hpp"

namespace pgas::debug {

// The place in the program from which this thread has called the library.
class Caller {
 public:
  // Takes about a microsecond.
  static Caller here() noexcept;

  // "at ring.c:12", or what is known without debug information. It may take a second.
  std::string describe() const;

 private:
  std::array<void*, 48> frames_{};
};

// Of a thread that waits in `visit`.
Whereabouts whereabouts_of(const Visit& visit);

// Those of the executable. None if it has been stripped.
std::vector<Symbols::Variable> global_variables();

}  // namespace pgas::debug
