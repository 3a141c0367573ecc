#include "runtime/tasks.hpp"

#include <atomic>

#include "core/no_yield.hpp"
#include "runtime/process.hpp"

namespace pgas::tasks {
namespace {

constinit thread_local shmemx_yield_hook own_hook = nullptr;
constinit thread_local void* own_user = nullptr;

// Until then no wait pays for asking.
constinit std::atomic<bool> ever_hooked = false;

// The next task must find this thread as it is outside the library.
bool run_others() {
  if (own_hook == nullptr || NoYield::in_force() || am::Callback::running()) return false;
  const am::Engine::NoInvitation none;
  return own_hook(own_user) != 0;
}

}  // namespace

void set_yield_hook(shmemx_yield_hook hook, void* user) noexcept {
  own_hook = hook;
  own_user = user;
  if (hook != nullptr) ever_hooked = true;
  admit_to_running_job();
}

void admit_to_running_job() noexcept {
  Job* job = process::running_job;
  if (job != nullptr && ever_hooked) job->router().waiter().yield_to(run_others);
}

}  // namespace pgas::tasks
