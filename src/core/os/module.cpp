#include "core/os/module.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "core/error.hpp"
#include "core/os/foreign_threads.hpp"
#include "core/os/limits.hpp"

namespace pgas {
namespace {

Dl_info file_of(const void* address) noexcept {
  Dl_info file{};
  dladdr(address, &file);
  return file;
}

Dl_info own_file() noexcept { return file_of(reinterpret_cast<void*>(&file_of)); }

// Modules are installed beside the library, so that the prefix can move. A module's name has the
// version, as the module and the library share C++ types.
std::filesystem::path path_of(std::string_view name) {
  return std::filesystem::path(own_file().dli_fname).parent_path() / "pgas" /
         fmt::format("{}-{}.so", name, PGAS_VERSION);
}

}  // namespace

void* load_module(std::string_view name, const char* entry, std::string_view remedy) {
  const ForeignThreadScope for_its_threads;  // UCX starts a thread as it is loaded.
  // Never closed: a module's libraries keep state for the life of the process.
  void* module = dlopen(path_of(name).c_str(), RTLD_NOW | RTLD_LOCAL);
  void* found = module != nullptr ? dlsym(module, entry) : nullptr;
  if (found != nullptr) return found;
  throw Error("cannot load the {} module: {}; {}", name, dlerror(),
              is_short_of_mappings() ? explain_mapping_limit() : std::string(remedy));
}

bool is_library_code(const void* instruction) noexcept {
  return file_of(instruction).dli_fbase == own_file().dli_fbase;
}

}  // namespace pgas
