// Puts the program's own names to its code and its variables. Any thread may call anything.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "bootstrap/wait_state.hpp"
#include "debug/call_frame.hpp"
#include "debug/symbols.hpp"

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
WaitState wait_state_of(const CallFrame& frame);

// Those of the executable. None if it has been stripped.
std::vector<Symbols::Variable> global_variables();

}  // namespace pgas::debug
