#pragma once

#include <string_view>

namespace pgas {

// Loads one of the library's modules for good, and returns its export named `entry`. On failure,
// throws an error that ends with `remedy`.
void* load_module(std::string_view name, const char* entry, std::string_view remedy);

}  // namespace pgas
