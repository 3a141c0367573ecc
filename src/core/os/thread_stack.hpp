// The size of a new thread's stack.
#pragma once

#include <pthread.h>

#include <cstddef>

namespace pgas {

// The stack size of a library thread: what `ulimit -s` says, within bounds, plus the program's
// thread-local variables.
size_t thread_stack_bytes();

// Whether a stack of this size can be mapped, and leaves room beside the thread-local variables.
bool is_usable_stack_size(size_t bytes);

// The process's default attributes, with a stack size that can be changed.
class ThreadAttributes {
 public:
  ThreadAttributes() noexcept { pthread_getattr_default_np(&attributes_); }
  ThreadAttributes(const ThreadAttributes&) = delete;
  ThreadAttributes& operator=(const ThreadAttributes&) = delete;
  ~ThreadAttributes() { pthread_attr_destroy(&attributes_); }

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

}  // namespace pgas
