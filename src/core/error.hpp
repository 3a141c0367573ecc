#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <string_view>

namespace pgas {

// A cause in words. Whoever catches it adds the PE and the call.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

std::string describe_errno(int number);

// Throws "cannot <action>: <errno's text>".
[[noreturn]] void throw_errno(std::string_view action);

// Passes on the result of a system call, or throws if it is negative.
template <class Result>
Result checked(Result result, std::string_view action) {
  if (result < 0) throw_errno(action);
  return result;
}

// This PE's number as far as it is known without asking the launcher, for error messages.
int presumed_pe() noexcept;

// How messages name PEs. A language's runtime may give its own terms.
struct PeNames {
  const char* one = "PE";
  const char* many = "PEs";
  int first = 0;
};
inline constinit PeNames pe_names;

// Writes "pgas: PE <pe>: <text>" to standard error, in one piece and past stdio's locks.
void report(int pe, std::string_view text);

}  // namespace pgas
