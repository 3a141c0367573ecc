#include "runtime/globals.hpp"

#include <pthread.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>
#include <new>

#include "core/bootstrap.hpp"
#include "core/error.hpp"
#include "core/settings.hpp"

namespace pgas {
namespace {

// From just before a fork to just after. Threads may fork at the same time. A plain pointer, as a
// fork can come after the thread's destructors have run.
struct ForkCopy {
  shm::SharedGlobals::Snapshot snapshot;
  std::string error;
};
thread_local ForkCopy* fork_copy = nullptr;

std::unique_ptr<ForkCopy> take_fork_copy() noexcept {
  return std::unique_ptr<ForkCopy>(std::exchange(fork_copy, nullptr));
}

[[gnu::constructor]] void move_globals_on_load() { Globals::of_this_process(); }

}  // namespace

Globals& Globals::of_this_process() {
  static Globals& globals = *new Globals;
  return globals;
}

Globals::Globals() {
  try {
    if (!read_settings().map_globals) throw Error("PGAS_MAP_GLOBALS is off");
    shared_.emplace(image_);
    // Registered this early, ours is the last handler before a fork and the first after it.
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
  } catch (const std::exception& error) {
    why_not_moved_ = error.what();  // A bad setting is reported by shmem_init.
  }
}

void Globals::before_fork() noexcept {
  const auto& shared = of_this_process().shared_;
  if (!shared) return;
  fork_copy = new (std::nothrow) ForkCopy;
  if (fork_copy == nullptr) return;
  try {
    fork_copy->snapshot = shared->snapshot();
  } catch (const std::exception& error) {
    fork_copy->error = error.what();
  }
}

void Globals::after_fork_in_parent() noexcept { take_fork_copy(); }

void Globals::after_fork_in_child() noexcept {
  Globals& globals = of_this_process();
  const std::unique_ptr<ForkCopy> copy = take_fork_copy();
  if (!globals.shared_) return;
  try {
    if (!copy) throw std::bad_alloc();
    if (!copy->error.empty()) throw Error("{}", copy->error);
    globals.shared_->replace_with(std::move(copy->snapshot));
  } catch (const std::exception& error) {
    // To go on would be to write into the parent's variables.
    report(Bootstrap::presumed_pe(), fmt::format("fork: {}", error.what()));
    _exit(EXIT_FAILURE);
  }
  globals.shared_.reset();
  globals.why_not_moved_ = "this process was forked";
}

}  // namespace pgas
