#pragma once

#include "debug/symbols.hpp"

namespace pgas::debug {

// Needs no library. It reads variables from the symbol table, and asks addr2line for lines, if that
// is installed.
class PlainSymbols final : public Symbols {
 public:
  std::vector<Line> lines_of(uintptr_t instruction) override;
  std::string function_at(uintptr_t instruction) override;
  std::vector<Variable> variables_beside(uintptr_t address) override;
};

}  // namespace pgas::debug
