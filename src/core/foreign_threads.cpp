#include "core/foreign_threads.hpp"

#include <pthread.h>

#include "core/bootstrap.hpp"
#include "core/error.hpp"
#include "core/imports.hpp"
#include "core/limits.hpp"

namespace pgas {
namespace {

int create_or_explain(pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*),
                      void* argument) noexcept {
  const int error = pthread_create(thread, attributes, body, argument);
  if (error == EAGAIN) {
    report(Bootstrap::presumed_pe(), "cannot start a thread: " + explain_task_limit());
  }
  return error;
}

}  // namespace

void explain_thread_failures_of(std::string_view library) {
  redirect_import(library, "pthread_create", reinterpret_cast<void*>(create_or_explain));
}

}  // namespace pgas
