// A static program loads no modules: each would bring a second C library into the process.
#include "core/os/module.hpp"

#include <functional>

#include "core/error.hpp"

// layout.ld defines these.
extern "C" const char pgas_code_start[], pgas_code_end[];

// These take the place of the loader within the library, as the linker warns of any dlopen.
// NOLINTBEGIN(readability-identifier-naming): the linker chooses the names.
extern "C" void* __wrap_dlopen(const char* /*path*/, int /*flags*/) { return nullptr; }
extern "C" const char* __wrap_dlerror() {
  return "a statically linked program loads no libraries; link it without -static";
}
// NOLINTEND(readability-identifier-naming)

namespace pgas {

void* load_module(std::string_view name, const char* /*entry*/, std::string_view /*remedy*/) {
  throw Error(
      "a statically linked program cannot load the {} module; link it without -static, or run "
      "it with oshrun on one host, and with neither PGAS_PES_PER_NODE nor PGAS_TRANSPORT",
      name);
}

bool is_library_code(const void* instruction) noexcept {
  const std::less<const void*> before;
  return !before(instruction, pgas_code_start) && before(instruction, pgas_code_end);
}

}  // namespace pgas
