// What the program's debug information says. A module reads it with libdw, or else PlainSymbols.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace pgas::debug {

// Not thread-safe.
class Symbols {
 public:
  struct Line {
    std::string file;
    int number;
    std::string function{};  // Empty if unknown.
  };

  struct Variable {
    std::string name;
    uintptr_t address;
    size_t bytes;
  };

  virtual ~Symbols() = default;

  // An instruction's line, then that of each call that was inlined around it. Empty if unknown.
  virtual std::vector<Line> lines_of(uintptr_t instruction) = 0;

  // The name that the symbol table has for an instruction with no line. Empty if unknown.
  virtual std::string function_at(uintptr_t instruction) = 0;

  // The variables of the executable or library that contains `address`.
  virtual std::vector<Variable> variables_beside(uintptr_t address) = 0;
};

// The module's one export.
using OpenSymbols = Symbols*();

}  // namespace pgas::debug
