#include "shm/fork.hpp"

#include <unistd.h>

#include <cstdlib>

namespace pgas::shm {
namespace {

// Set from just before a fork to just after, for each thread, as threads may fork at the same time.
// The general-dynamic TLS model could allocate.
[[gnu::tls_model("initial-exec")]] constinit thread_local std::byte* snapshot = nullptr;

}  // namespace

constinit const SharedGlobals* moved_globals = nullptr;

void before_fork() noexcept {
  snapshot = moved_globals != nullptr ? moved_globals->take_snapshot() : nullptr;
}

void after_fork_in_parent() noexcept {
  if (snapshot != nullptr) moved_globals->drop_snapshot(snapshot);
}

void after_fork_in_child() noexcept {
  if (moved_globals == nullptr) return;
  // If the child went on, it would write into the parent's variables.
  if (snapshot == nullptr || !moved_globals->replace_with(snapshot)) {
    write_all(STDERR_FILENO,
              "pgas: fork: there is no room for the child's copy of the global variables; raise "
              "`ulimit -v`, or vm.max_map_count with sysctl\n");
    _exit(EXIT_FAILURE);
  }
  moved_globals = nullptr;
}

}  // namespace pgas::shm
