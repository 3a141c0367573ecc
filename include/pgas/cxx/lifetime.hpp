// Keeps a destructor from waiting for PEs that may never join in.
#pragma once

#include <pgas/am.h>

#include <exception>
#include <string>

#include "error.hpp"
#include "runtime.hpp"

namespace pgas::detail {

// A member of each object that holds resources of the library. It remembers the job, and the
// number of exceptions in flight, at the object's construction.
class Lifetime {
 public:
  bool job_is_running() const noexcept {
    return jobs_ended_ == runtime.jobs_ended && library_is_running();
  }

  // Whether a destructor should make its collective calls. If an exception has caused it, this PE
  // skips them, and is then out of step with the others: its next wait could hang, even in a C
  // call. Every such wait runs callbacks, so one of those ends the job instead.
  bool ends_in_order() const noexcept {
    if (!job_is_running()) return false;
    if (std::uncaught_exceptions() <= exceptions_) return true;
    pgas_request complete = nullptr;
    pgas_on_complete(
        &complete, [](pgas_status, const pgas_receipt*, void*) { refuse_to_go_on(); }, nullptr);
    return false;
  }

  [[noreturn]] static void refuse_to_go_on() noexcept {
    std::string cause = "this PE cannot go on, as an exception has destroyed a collective object";
    if (const auto caught = std::current_exception()) cause += ": " + describe(caught);
    fail("waiting for other PEs", cause);
  }

 private:
  int jobs_ended_ = runtime.jobs_ended;
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace pgas::detail
