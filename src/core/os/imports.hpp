#pragma once

#include <string_view>

#include "core/os/loaded_objects.hpp"

namespace pgas {

// Has the loaded libraries whose file names start with `library` call `replacement` in place of the
// imported `function`. Returns false if none imports it. Unlike symbol interposition, this works no
// matter who has loaded the libraries, and affects no other code.
bool redirect_import(std::string_view library, std::string_view function, void* replacement);
bool redirect_import(const LoadedObject& object, std::string_view function, void* replacement);

bool has_import(const LoadedObject& object, std::string_view function);

}  // namespace pgas
