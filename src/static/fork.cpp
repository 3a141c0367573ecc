// How the static library learns of a fork.
//
// In a static program the C library's own variables are shared too. Its fork() locks them after the
// last fork handler, and resets them in the child before the first, so handlers would be too early
// and too late. The program is therefore linked with --wrap=_Fork, which puts us directly around
// the system call.
#include "shm/fork.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdint>

#include "core/error.hpp"
#include "core/os/loaded_objects.hpp"

struct StackList {
  StackList* next;
  StackList* previous;
};

// NOLINTBEGIN(readability-identifier-naming): the linker and the C library choose the names.
extern "C" {
pid_t __real__Fork() noexcept;
[[gnu::weak]] extern StackList _dl_stack_used, _dl_stack_cache;
[[gnu::weak]] extern uintptr_t _dl_in_flight_stack;
[[gnu::weak]] extern size_t _dl_stack_cache_actsize;
}

namespace {

// The child's fork() goes on to walk the lists of thread stacks. Their heads are from the snapshot
// and their nodes from a moment later, so if a thread was joined meanwhile, that would never end.
// With empty lists, the child only does not reuse the stacks of its parent's threads.
void forget_other_threads() noexcept {
  if (&_dl_stack_used == nullptr) return;  // The C library is a shared one.
  for (StackList* list : {&_dl_stack_used, &_dl_stack_cache}) *list = {list, list};
  _dl_in_flight_stack = 0;
  _dl_stack_cache_actsize = 0;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] pid_t __wrap__Fork() noexcept {
  pgas::shm::before_fork();
  const pid_t child = __real__Fork();
  const int error = errno;
  if (child == 0) {
    pgas::shm::after_fork_in_child();
    forget_other_threads();
  } else {
    pgas::shm::after_fork_in_parent();
  }
  errno = error;
  return child;
}
// NOLINTEND(readability-identifier-naming)

namespace pgas::shm {

// The linker cannot wrap a call within a shared C library.
void intercept_forks() {
  if (LoadedObject::executable().segment(PT_INTERP).empty()) return;
  throw Error("the program has the static library, but was not linked with -static");
}

}  // namespace pgas::shm
