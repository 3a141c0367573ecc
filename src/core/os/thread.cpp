#include "core/os/thread.hpp"

#include <memory>

#include "core/error.hpp"
#include "core/os/limits.hpp"
#include "core/os/program_threads.hpp"
#include "core/os/thread_stack.hpp"

namespace pgas {

Thread::Thread(const char* name, Body body) : stop_(std::stop_source()) {
  using Task = std::pair<Body, std::stop_token>;
  const auto run = [](void* argument) -> void* {
    const std::unique_ptr<Task> task(static_cast<Task*>(argument));
    const OwnThreadScope ours;
    task->first(task->second);
    return nullptr;
  };
  auto task = std::make_unique<Task>(std::move(body), stop_.get_token());
  const size_t stack = thread_stack_bytes();
  // A thread that got its stack, but no arena for malloc, could not even say why it fails.
  if (is_short_of_mappings()) throw Error("cannot start a thread: {}", explain_mapping_limit());
  const SignalBlock inherited;
  pthread_t handle{};
  if (pthread_create(&handle, ThreadAttributes().with_stack(stack), run, task.get()) != 0) {
    if (can_map(stack)) throw Error("cannot start a thread: {}", explain_task_limit());
    throw Error("cannot map a thread's stack of {} bytes, which follows `ulimit -s`: {}", stack,
                explain_mapping_limit());
  }
  static_cast<void>(task.release());  // NOLINT(bugprone-unused-return-value): the thread has it.
  handle_ = handle;
  pthread_setname_np(handle, name);
}

Thread::~Thread() {
  if (!handle_) return;
  stop_.request_stop();
  pthread_join(*handle_, nullptr);
}

void Thread::detach() noexcept { pthread_detach(*std::exchange(handle_, {})); }

void Thread::allow_on(const cpu_set_t& cpus) const noexcept {
  pthread_setaffinity_np(*handle_, sizeof cpus, &cpus);
}

}  // namespace pgas
