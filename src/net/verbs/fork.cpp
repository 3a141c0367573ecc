#include "net/verbs/fork.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <mutex>

#include "core/bytes.hpp"
#include "core/os/mapping.hpp"

namespace pgas::verbs {
namespace {

// Fork handlers take no argument, and outlive each job.
struct {
  bool is_needed = false;
  std::mutex mutex;  // Held while symmetric memory is hidden from children.
  int pe = 0;
  const char* danger = nullptr;
} guard;

void before_fork() {
  guard.mutex.lock();
  if (const char* danger = std::exchange(guard.danger, nullptr)) {
    report(guard.pe, fmt::format("on this kernel, fork may corrupt RDMA transfers, since {}, or "
                                 "use posix_spawn",
                                 danger));
  }
}

void after_fork() { guard.mutex.unlock(); }

}  // namespace

void prepare_for_forks(int pe, bool globals_are_shared) {
  if (guard.is_needed || ibv_is_fork_initialized() == IBV_FORK_UNNEEDED) return;
  guard.is_needed = true;
  guard.pe = pe;
  if (ibv_fork_init() != 0) {
    guard.danger = "another library has registered memory first; set RDMAV_FORK_SAFE=1";
  } else if (!globals_are_shared) {
    guard.danger = "the global variables are private memory; unset PGAS_MAP_GLOBALS";
  }
  succeed(pthread_atfork(before_fork, after_fork, after_fork), "watch for forks");
}

Registration register_inheritable(std::span<const std::byte> memory,
                                  const std::function<Registration()>& make) {
  if (!guard.is_needed) return make();
  const std::lock_guard lock(guard.mutex);
  Registration registration = make();
  const auto start = reinterpret_cast<uintptr_t>(memory.data());
  const uintptr_t page = round_down(start, page_size());
  checked(madvise(reinterpret_cast<void*>(page), start - page + memory.size(), MADV_DOFORK),
          "let children inherit symmetric memory");
  return registration;
}

}  // namespace pgas::verbs
