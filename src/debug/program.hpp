// Maps addresses to the program's source lines and variable names. Everything here is thread-safe.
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
  bool starts_in_the_program_ = false;
};

// The WaitState of the calling thread, which waits in `frame`.
WaitState wait_state_of(const CallFrame& frame);

// The executable's global variables. There are none if it has been stripped.
std::vector<Symbols::Variable> global_variables();

}  // namespace pgas::debug
