// The library's own files in this process. static/module.cpp has these for the static library.
#pragma once

#include <string_view>

namespace pgas {

// Loads one of the library's modules for good, and returns its export named `entry`. On failure,
// throws an error that ends with `remedy`.
void* load_module(std::string_view name, const char* entry, std::string_view remedy);

// Whether the instruction is the library's own, and not the program's or another library's.
bool is_library_code(const void* instruction) noexcept;

}  // namespace pgas
