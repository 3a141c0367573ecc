#include "runtime/backend.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "core/error.hpp"

namespace pgas {
namespace {

// Modules lie beside the library, so a prefix can move. The name has the version, as the two share
// C++ types.
std::filesystem::path module_path(const char* backend) {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&module_path), &library);
  return std::filesystem::path(library.dli_fname).parent_path() / "pgas" /
         fmt::format("{}-{}.so", backend, PGAS_VERSION);
}

}  // namespace

std::unique_ptr<Adapter> open_adapter(const Settings& settings, int pe, int n_pes) {
  const bool one_node = settings.pes_per_node.value_or(n_pes) >= n_pes;
  if (one_node && settings.transport == TransportChoice::kAuto) return nullptr;

  // Never closed: its libraries keep state for the life of the process.
  void* module = dlopen(module_path("verbs").c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = module != nullptr ? dlsym(module, kOpenAdapterSymbol) : nullptr;
  if (entry == nullptr) {
    throw Error(
        "cannot load the verbs transport: {}; it needs libibverbs and librdmacm, both when "
        "pgas is built and here",
        dlerror());
  }
  return std::unique_ptr<Adapter>(reinterpret_cast<OpenAdapter*>(entry)(settings, pe));
}

}  // namespace pgas
