#pragma once

#include <string_view>

namespace pgas {

// Has the loaded libraries whose file names start with `library` call `replacement` in place of
// `function`, which they import. Returns false if none does. Unlike a symbol of the same name, this
// works whoever has loaded them, and touches no other code.
bool redirect_import(std::string_view library, std::string_view function, void* replacement);

}  // namespace pgas
