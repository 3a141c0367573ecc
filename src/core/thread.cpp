#include "core/thread.hpp"

#include <link.h>

#include <algorithm>
#include <memory>
#include <span>

#include "core/bytes.hpp"
#include "core/error.hpp"
#include "core/limits.hpp"
#include "core/mapping.hpp"
#include "core/program_threads.hpp"

namespace pgas {
namespace {

// Handlers run on our threads, so within these bounds a stack is as large as `ulimit -s` says.
constexpr size_t kLeastStack = kMiB;
constexpr size_t kMostStack = 64 * kMiB;

// The C library takes them out of each thread's stack.
size_t thread_local_bytes() {
  size_t total = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* sum) {
        for (const auto& header : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
          if (header.p_type == PT_TLS)
            *static_cast<size_t*>(sum) += header.p_memsz + header.p_align;
        }
        return 0;
      },
      &total);
  return total;
}

size_t stack_bytes() {
  const size_t usable = std::clamp(resource_limit(RLIMIT_STACK), 2 * kLeastStack, kMostStack);
  return round_up(usable + thread_local_bytes(), page_size());
}

// The process's default attributes, with a stack size that can be changed.
class Attributes {
 public:
  Attributes() noexcept { pthread_getattr_default_np(&attributes_); }
  Attributes(const Attributes&) = delete;
  Attributes& operator=(const Attributes&) = delete;
  ~Attributes() { pthread_attr_destroy(&attributes_); }

  size_t stack_bytes() const noexcept {
    size_t bytes = 0;
    pthread_attr_getstacksize(&attributes_, &bytes);
    return bytes;
  }

  const pthread_attr_t* with_stack(size_t bytes) noexcept {
    pthread_attr_setstacksize(&attributes_, bytes);
    return &attributes_;
  }

 private:
  pthread_attr_t attributes_{};
};

}  // namespace

Thread::Thread(const char* name, Body body) : stop_(std::stop_source()) {
  using Task = std::pair<Body, std::stop_token>;
  const auto run = [](void* argument) -> void* {
    const std::unique_ptr<Task> task(static_cast<Task*>(argument));
    const OwnThreadScope ours;
    task->first(task->second);
    return nullptr;
  };
  auto task = std::make_unique<Task>(std::move(body), stop_.get_token());
  const size_t stack = stack_bytes();
  // A thread that got its stack, but no arena for malloc, could not even say why it fails.
  if (is_short_of_mappings()) throw Error("cannot start a thread: {}", explain_mapping_limit());
  const SignalBlock inherited;
  pthread_t handle{};
  if (pthread_create(&handle, Attributes().with_stack(stack), run, task.get()) != 0) {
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

ForeignThreadScope::ForeignThreadScope() {
  start_thread("pgas/trial", [] {});
  Attributes attributes;
  const size_t present = attributes.stack_bytes();
  if (present >= thread_local_bytes() + kLeastStack && can_map(present)) return;
  replaced_default_ = present;
  pthread_setattr_default_np(attributes.with_stack(stack_bytes()));
}

ForeignThreadScope::~ForeignThreadScope() {
  if (replaced_default_) pthread_setattr_default_np(Attributes().with_stack(*replaced_default_));
}

}  // namespace pgas
