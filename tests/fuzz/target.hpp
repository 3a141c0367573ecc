#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "core/error.hpp"

// Each target defines this. It may refuse its input with an Error, and in no other way.
void try_input(const std::string& input);

inline void require(bool holds) {
  if (!holds) std::abort();
}

// NOLINTNEXTLINE(misc-definitions-in-headers, readability-identifier-naming): libFuzzer's entry.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    try_input(std::string(data, data + size));
  } catch (const pgas::Error& refusal) {
    require(refusal.what()[0] != '\0');
  }
  return 0;
}
