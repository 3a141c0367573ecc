#include "shm/globals.hpp"

#include "core/config/settings.hpp"
#include "core/error.hpp"
#include "shm/fork.hpp"

namespace pgas {
namespace {

[[gnu::constructor]] void move_globals_on_load() { Globals::of_this_process(); }

}  // namespace

Globals& Globals::of_this_process() {
  static Globals& globals = *new Globals;
  return globals;
}

Globals::Globals() {
  try {
    if (!read_settings().map_globals) throw Error("PGAS_MAP_GLOBALS is off");
    shm::intercept_forks();
    shm::moved_globals = &shared_.emplace(image_);
  } catch (const std::exception& error) {
    why_not_moved_ = error.what();  // A bad setting is reported by shmem_init.
  }
}

const File* Globals::file() const noexcept {
  return shm::moved_globals != nullptr ? &shared_->file() : nullptr;
}

}  // namespace pgas
