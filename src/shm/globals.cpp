#include "shm/globals.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdlib>

#include "core/config/settings.hpp"
#include "core/error.hpp"

namespace pgas {
namespace {

// What pthread_atfork calls.
constexpr const char* kRegisterAtFork = "__register_atfork";
using ForkHandler = void (*)();
using RegisterAtFork = int(ForkHandler, ForkHandler, ForkHandler, void* library);

// Null unless this process's variables are in shared memory.
constinit const shm::SharedGlobals* moved = nullptr;

// Set from just before a fork to just after, for each thread, as threads may fork at the same time.
// The general-dynamic TLS model could allocate.
[[gnu::tls_model("initial-exec")]] constinit thread_local std::byte* snapshot = nullptr;

void before_fork() noexcept { snapshot = moved != nullptr ? moved->take_snapshot() : nullptr; }

void after_fork_in_parent() noexcept {
  if (snapshot != nullptr) moved->drop_snapshot(snapshot);
}

void after_fork_in_child() noexcept {
  if (moved == nullptr) return;
  // If the child went on, it would write into the parent's variables.
  if (snapshot == nullptr || !moved->replace_with(snapshot)) {
    write_all(STDERR_FILENO,
              "pgas: fork: there is no room for the child's copy of the global variables; raise "
              "`ulimit -v`, or vm.max_map_count with sysctl\n");
    _exit(EXIT_FAILURE);
  }
  moved = nullptr;
}

// Other fork handlers lock and unlock global variables, as those of a static jemalloc do. So ours
// must run last before a fork and first after it, which means that they must be registered first.
// An allocator registers its handlers before our constructors run, so we interpose on that call.
// ThreadSanitizer makes it too, before it can bear instrumented code or a static variable's guard.
[[gnu::no_sanitize_thread]] int register_after_ours(ForkHandler before, ForkHandler parent,
                                                    ForkHandler child, void* library) {
  static constinit RegisterAtFork* next = nullptr;
  if (__atomic_load_n(&next, __ATOMIC_RELAXED) == nullptr) {
    auto* found = reinterpret_cast<RegisterAtFork*>(dlsym(RTLD_NEXT, kRegisterAtFork));
    if (__atomic_exchange_n(&next, found, __ATOMIC_RELAXED) == nullptr) {
      found(before_fork, after_fork_in_parent, after_fork_in_child, nullptr);
    }
  }
  return __atomic_load_n(&next, __ATOMIC_RELAXED)(before, parent, child, library);
}

bool stands_before_the_c_library() {
  Dl_info first{};
  Dl_info ours{};
  dladdr(dlsym(RTLD_DEFAULT, kRegisterAtFork), &first);
  dladdr(reinterpret_cast<void*>(&before_fork), &ours);
  return first.dli_fbase == ours.dli_fbase;
}

void register_fork_handlers() {
  if (stands_before_the_c_library()) {
    register_after_ours(nullptr, nullptr, nullptr, nullptr);
  } else if (shm::ProgramImage::names_symbol(kRegisterAtFork)) {
    throw Error("the executable has fork handlers, and is not itself linked with the library");
  } else {
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
  }
}

[[gnu::constructor]] void move_globals_on_load() { Globals::of_this_process(); }

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): it is the C library's name.
extern "C" [[gnu::visibility("default"), gnu::no_sanitize_thread]] int __register_atfork(
    ForkHandler before, ForkHandler parent, ForkHandler child, void* library) {
  return register_after_ours(before, parent, child, library);
}

Globals& Globals::of_this_process() {
  static Globals& globals = *new Globals;
  return globals;
}

Globals::Globals() {
  try {
    if (!read_settings().map_globals) throw Error("PGAS_MAP_GLOBALS is off");
    register_fork_handlers();
    moved = &shared_.emplace(image_);
  } catch (const std::exception& error) {
    why_not_moved_ = error.what();  // A bad setting is reported by shmem_init.
  }
}

const File* Globals::file() const noexcept { return moved != nullptr ? &shared_->file() : nullptr; }

}  // namespace pgas
