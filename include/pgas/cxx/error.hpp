// Exceptions that come from other PEs, and errors that end the job.
#pragma once

#include <shmemx.h>

#include <cstdlib>
#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>

namespace pgas {

/// The exception that future::get() throws if the function of an rpc() has thrown.
///
/// Its `what()` is that of the original exception, whose type is lost.
/// @ingroup cxx
class remote_error : public std::runtime_error {
 public:
  /// Makes an error with the message `what`, as thrown on PE `pe`.
  remote_error(int pe, const std::string& what) : std::runtime_error(what), pe_(pe) {}

  /// Returns the PE on which the original exception was thrown.
  int pe() const noexcept { return pe_; }

 private:
  int pe_;
};

namespace detail {

// For a static_assert that fails only if its branch is chosen.
template <class...>
inline constexpr bool kNever = false;

// False before init, after finalize, and in the exit handlers of a job that has been ended.
inline bool library_is_running() noexcept {
  int initialized = 0;
  shmem_query_initialized(&initialized);
  return initialized != 0;
}

[[noreturn, gnu::cold]] inline void fail(std::string_view call, std::string_view cause) noexcept {
  shmemx_set_statement(nullptr);
  shmemx_report(std::string(call).append(": ").append(cause).c_str());
  shmem_global_exit(EXIT_FAILURE);
}

inline remote_error as_remote_error(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const remote_error& error) {
    return error;
  } catch (const std::exception& error) {
    return {shmem_my_pe(), error.what()};
  } catch (...) {
    return {shmem_my_pe(), "something that is not a std::exception"};
  }
}

inline std::string describe(const std::exception_ptr& exception) {
  const remote_error error = as_remote_error(exception);
  if (error.pe() == shmem_my_pe()) return error.what();
  return error.what() + (" (thrown on PE " + std::to_string(error.pe()) + ")");
}

}  // namespace detail
}  // namespace pgas
