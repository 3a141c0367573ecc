// What the program's threads are doing outside the library, as far as the kernel tells.
#pragma once

#include <sys/types.h>

#include <optional>
#include <set>
#include <string>

namespace pgas {

// Marks the calling thread as one of ours. Its name cannot serve as the mark, because a thread that
// a handler starts inherits that name.
class OwnThreadScope {
 public:
  OwnThreadScope();
  OwnThreadScope(const OwnThreadScope&) = delete;
  OwnThreadScope& operator=(const OwnThreadScope&) = delete;
  ~OwnThreadScope();
};

void count_as_library_thread(pid_t thread);

// Threads that the calling thread starts within this scope belong to the libraries that we load.
class StartingLibraries {
 public:
  StartingLibraries();
  StartingLibraries(const StartingLibraries&) = delete;
  StartingLibraries& operator=(const StartingLibraries&) = delete;
  ~StartingLibraries();

 private:
  std::set<pid_t> before_;
  std::string own_name_;
};

// Empty unless each thread of the program that is not `in_the_library` sleeps with no timeout.
// Otherwise returns a fingerprint that stays the same for as long as none of those threads runs.
std::optional<std::string> sleep_of_threads_not(const std::set<pid_t>& in_the_library);

// Whether the only threads left are ours, and those of the libraries that we have loaded.
bool program_threads_have_ended();

}  // namespace pgas
