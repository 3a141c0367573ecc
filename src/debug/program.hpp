// Maps addresses to the program's source lines and variable names. Everything here is thread-safe.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "bootstrap/wait_state.hpp"
#include "debug/call_frame.hpp"
#include "debug/symbols.hpp"

namespace pgas::debug {

// The place in the program from which this thread has called the library.
class Caller {
 public:
  // Takes some tens of nanoseconds. The first call from each place reads debug information.
  static Caller here();

  // The same from a hook of the compiler's, which returns to `return_address`. That may be in a
  // function of the standard library's headers.
  static Caller above(uintptr_t return_address);

  // For the code that has called a hook of the compiler's.
  explicit Caller(uintptr_t return_address) noexcept : return_address_(return_address) {}

  // "at ring.c:12", or what is known without debug information. It may take a second.
  std::string describe() const;

  // Tells callers apart within this process. It is 0 for an unknown one.
  uintptr_t return_address() const noexcept { return return_address_; }

 private:
  uintptr_t return_address_;
};

// "at ring.c:12", and for an instruction with no line "at ring+0x11c4".
std::string describe_line(const Symbols::Line& line);
std::string describe_address(uintptr_t instruction);

// A reader that shares no lock with the rest of this header.
std::unique_ptr<Symbols> open_symbols();

// The WaitState of the calling thread, which waits in `frame`.
WaitState wait_state_of(const CallFrame& frame);

// The executable's global variables. There are none if it has been stripped.
std::vector<Symbols::Variable> global_variables();

}  // namespace pgas::debug
