// How the shared library learns of a fork.
#include <dlfcn.h>
#include <pthread.h>

#include "core/error.hpp"
#include "core/os/module.hpp"
#include "shm/fork.hpp"

namespace pgas::shm {
namespace {

// What pthread_atfork calls.
constexpr const char* kRegisterAtFork = "__register_atfork";
using ForkHandler = void (*)();
using RegisterAtFork = int(ForkHandler, ForkHandler, ForkHandler, void* library);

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

bool stands_before_the_c_library() { return is_library_code(dlsym(RTLD_DEFAULT, kRegisterAtFork)); }

}  // namespace

void intercept_forks() {
  if (stands_before_the_c_library()) {
    register_after_ours(nullptr, nullptr, nullptr, nullptr);
  } else if (ProgramImage::names_symbol(kRegisterAtFork)) {
    throw Error("the executable has fork handlers, and is not itself linked with the library");
  } else {
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
  }
}

// NOLINTNEXTLINE(readability-identifier-naming): it is the C library's name.
extern "C" [[gnu::visibility("default"), gnu::no_sanitize_thread]] int __register_atfork(
    ForkHandler before, ForkHandler parent, ForkHandler child, void* library) {
  return register_after_ours(before, parent, child, library);
}

}  // namespace pgas::shm
