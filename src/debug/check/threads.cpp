#include "debug/check/threads.hpp"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

namespace pgas::debug {
namespace {

const char* const kTasks = "/proc/self/task";

// Never destroyed, and changed only while no job runs.
std::set<pid_t>& threads_of_libraries() {
  static auto& only = *new std::set<pid_t>;
  return only;
}

std::set<pid_t> all_threads() {
  std::set<pid_t> threads;
  std::error_code no_proc;
  for (const auto& task : std::filesystem::directory_iterator(kTasks, no_proc)) {
    threads.insert(std::stoi(task.path().filename()));
  }
  return threads;
}

std::string line_about(pid_t thread, const char* file) {
  std::string line;
  std::getline(std::ifstream(std::filesystem::path(kTasks) / std::to_string(thread) / file), line);
  return line;
}

// Joining a thread, and waiting for a lock, a condition or OpenMP's next region, all come to this.
bool sleeps_with_no_time_limit(pid_t thread) {
  std::istringstream call(line_about(thread, "syscall"));
  long number = -1;
  std::string timeout;
  call >> number >> timeout >> timeout >> timeout >> timeout;
  return number == SYS_futex && timeout == "0x0";
}

}  // namespace

// A thread inherits its name, which is all that tells who has started it.
StartingLibraries::StartingLibraries()
    : before_(all_threads()), own_name_(line_about(gettid(), "comm")) {
  prctl(PR_SET_NAME, "pgas/init");
}

StartingLibraries::~StartingLibraries() {
  prctl(PR_SET_NAME, own_name_.c_str());
  for (const pid_t thread : all_threads()) {
    if (!before_.contains(thread) && line_about(thread, "comm") != own_name_)
      threads_of_libraries().insert(thread);
  }
}

std::optional<std::string> sleep_of_threads_not(const std::set<pid_t>& in_the_library) {
  const std::set<pid_t> threads = all_threads();
  if (threads.empty()) return std::nullopt;
  std::string times_run;
  for (const pid_t thread : threads) {
    if (in_the_library.contains(thread) || threads_of_libraries().contains(thread) ||
        line_about(thread, "comm").starts_with("pgas/")) {
      continue;
    }
    if (!sleeps_with_no_time_limit(thread)) return std::nullopt;
    times_run += line_about(thread, "schedstat");
  }
  return times_run;
}

}  // namespace pgas::debug
