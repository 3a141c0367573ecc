#include "runtime/exit/last_thread.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "bootstrap/bootstrap.hpp"
#include "core/error.hpp"
#include "core/os/program_threads.hpp"
#include "core/os/thread.hpp"
#include "runtime/exit/exit.hpp"

namespace pgas {
namespace {

using namespace std::chrono_literals;

constinit pthread_key_t thread_end{};
constinit std::atomic<pid_t> joined_process = 0;

// Nothing signals the end of another thread, so this polls with exponential backoff.
void await_last_thread(void* /*value*/) {
  static constinit std::atomic_flag started;
  if (joined_process != getpid() || started.test_and_set()) return;
  try {
    start_thread("pgas/last", [] {
      for (auto pause = 1ms; !program_threads_have_ended(); pause = std::min(2 * pause, 250ms)) {
        std::this_thread::sleep_for(pause);
      }
      exit_for_the_program(EXIT_SUCCESS);
    }).detach();
  } catch (const Error& error) {
    report(presumed_pe(), fmt::format("pthread_exit: {}", error.what()));
    std::exit(EXIT_FAILURE);
  }
}

void watch_this_thread() { pthread_setspecific(thread_end, &thread_end); }

[[gnu::constructor]] void watch_the_loading_thread() {
  pthread_key_create(&thread_end, await_last_thread);
  watch_this_thread();
}

}  // namespace

// The loading thread, which is usually the main one, may have ended before now.
void exit_after_the_programs_last_thread() {
  joined_process = getpid();
  watch_this_thread();
}

}  // namespace pgas
