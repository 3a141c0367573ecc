#include "runtime/tasks.hpp"

#include "am/messenger.hpp"
#include "core/progress/no_yield.hpp"
#include "debug/call_frame.hpp"

namespace pgas::tasks {
namespace {

struct Hook {
  shmemx_yield_hook call = nullptr;
  void* user = nullptr;
};

// Every spin of every wait reads the hook, hence the fast TLS model.
[[gnu::tls_model("initial-exec")]] constinit thread_local Hook own_hook;

}  // namespace

void set_yield_hook(shmemx_yield_hook hook, void* user) noexcept { own_hook = {hook, user}; }

bool run_others() {
  if (own_hook.call == nullptr || NoYield::in_force() || am::Callback::running()) return false;
  // The next task must find this thread as it is outside the library.
  const am::Messenger::NoInvitation none;
  const debug::CallFrame::Aside aside;
  return own_hook.call(own_hook.user) != 0;
}

}  // namespace pgas::tasks
