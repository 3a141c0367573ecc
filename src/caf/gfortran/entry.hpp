// What every function that gfortran calls is made of.
#pragma once

#include <exception>
#include <type_traits>

#include "caf/image.hpp"
#include "caf/statement.hpp"

#define PGAS_CAF_ENTRY(Result, name) \
  extern "C" [[gnu::visibility("default")]] Result _gfortran_caf_##name

namespace pgas::caf::gfortran {

// Null until the first call. That may come from a constructor, which registers a static coarray.
inline constinit Image* the_image = nullptr;

inline Image& image() noexcept { return *the_image; }

// Starts the runtime for the program at `caller`.
void start(const void* caller) noexcept;

// The values in gfortran's ISO_FORTRAN_ENV, which both STAT= and IMAGE_STATUS give.
inline constexpr int kStatStoppedImage = 6000;
inline constexpr int kStatFailedImage = 6001;

// The STAT= and ERRMSG= of a statement.
struct Status {
  void succeed() const noexcept {
    if (stat != nullptr) *stat = 0;
  }
  // Without STAT= this ends the job.
  void report(const std::exception& error) const noexcept;

  int* stat = nullptr;
  char* errmsg = nullptr;
  size_t errmsg_length = 0;
};

// The one place where exceptions stop. An entry point must call it directly, as the default of
// `caller` is then its place in the program. After an error the result is zero.
template <class Body>
[[gnu::noinline]] auto execute(const char* statement_name, Status status, Body body,
                               const void* caller = __builtin_return_address(0)) noexcept {
  if (the_image == nullptr) [[unlikely]]
    start(caller);
  const Statement statement(statement_name, caller);
  try {
    status.succeed();
    return body();
  } catch (const std::exception& error) {
    status.report(error);
    return std::invoke_result_t<Body>();
  }
}

}  // namespace pgas::caf::gfortran
