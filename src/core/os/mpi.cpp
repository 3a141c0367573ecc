#include "core/os/mpi.hpp"

#include <dlfcn.h>

#include <memory>
#include <string>

#include "core/destroyer.hpp"
#include "core/os/loaded_objects.hpp"

namespace pgas::mpi {
namespace {

constexpr int kMpichCommWorld = 0x44000000;

bool ask(const char* function) {
  auto* question = reinterpret_cast<int (*)(int*)>(find_symbol(function));
  int answer = 0;
  return question != nullptr && question(&answer) == 0 && answer != 0;
}

}  // namespace

// A Python module may have loaded MPI with RTLD_LOCAL, where a global search cannot see it.
void* find_symbol(const char* name) {
  std::string path;
  for_each_loaded_object([&](const LoadedObject& object) {
    if (path.empty() && is_library(object.path)) path = object.path;
  });
  if (path.empty()) return nullptr;
  const std::unique_ptr<void, Destroyer<dlclose>> library(
      dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD));
  // The executable may have its own copy of a variable, and MPI then uses that copy.
  void* global = dlsym(RTLD_DEFAULT, name);
  return global != nullptr || !library ? global : dlsym(library.get(), name);
}

// Such as libmpi.so.40, libmpi_mpifh.so.40 and libmpich.so.12, but not libmpir.so.
bool is_library(std::string_view name) noexcept {
  name.remove_prefix(name.rfind('/') + 1);
  return name.starts_with("libmpi.") || name.starts_with("libmpi_") ||
         name.starts_with("libmpich") || name.starts_with("libmpifort.");
}

// Open MPI 4 and 5 have version 40, and all that share MPICH's ABI have 12.
bool is_mpich_library(std::string_view name) noexcept {
  return is_library(name) && (name.ends_with(".so.12") || name.find("libmpich") != name.npos);
}

bool is_loaded() { return find_symbol("PMPI_Initialized") != nullptr; }

bool has_started() { return ask("PMPI_Initialized"); }

std::optional<int> world_size() {
  if (!has_started() || ask("PMPI_Finalized")) return std::nullopt;
  void* comm_size = find_symbol("PMPI_Comm_size");
  int size = 0;
  if (void* world = find_symbol("ompi_mpi_comm_world")) {
    reinterpret_cast<int (*)(void*, int*)>(comm_size)(world, &size);
  } else if (find_symbol("MPIR_Dup_fn") != nullptr) {
    reinterpret_cast<int (*)(int, int*)>(comm_size)(kMpichCommWorld, &size);
  }
  return size > 0 ? std::optional(size) : std::nullopt;
}

}  // namespace pgas::mpi
