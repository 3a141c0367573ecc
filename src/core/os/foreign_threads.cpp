#include "core/os/foreign_threads.hpp"

#include <pthread.h>

#include "core/error.hpp"
#include "core/os/imports.hpp"
#include "core/os/limits.hpp"
#include "core/os/thread_stack.hpp"

namespace pgas {
namespace {

int create_or_explain(pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*),
                      void* argument) noexcept {
  const int error = pthread_create(thread, attributes, body, argument);
  if (error == EAGAIN) {
    report(presumed_pe(), "cannot start a thread: " + explain_task_limit());
  }
  return error;
}

}  // namespace

ForeignThreadScope::ForeignThreadScope() {
  start_thread("pgas/trial", [] {});
  ThreadAttributes attributes;
  if (is_usable_stack_size(attributes.stack_bytes())) return;
  replaced_default_ = attributes.stack_bytes();
  pthread_setattr_default_np(attributes.with_stack(thread_stack_bytes()));
}

ForeignThreadScope::ForeignThreadScope(std::string_view library) : ForeignThreadScope() {
  redirect_import(library, "pthread_create", reinterpret_cast<void*>(create_or_explain));
}

ForeignThreadScope::~ForeignThreadScope() {
  if (!replaced_default_) return;
  pthread_setattr_default_np(ThreadAttributes().with_stack(*replaced_default_));
}

}  // namespace pgas
