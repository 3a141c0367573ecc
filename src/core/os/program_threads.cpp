#include "core/os/program_threads.hpp"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <sstream>

namespace pgas {
namespace {

const char* const kTasks = "/proc/self/task";

// Never destroyed, as the program's destructors may still call the library.
struct LibraryThreads {
  static LibraryThreads& instance() {
    static auto& only = *new LibraryThreads;
    return only;
  }

  std::mutex mutex;
  std::set<pid_t> ids;
};

// If a thread of ours made it, a program's ThreadSanitizer would miss the guard, and report a race.
[[gnu::constructor]] void make_on_load() { LibraryThreads::instance(); }

// Other libraries' threads inherit this name from the one that starts them.
constexpr const char* kStartingName = "pgas/init";
constinit std::atomic<pid_t> starting_thread = 0;

// Matches our threads, those that UCX renames, and those of the CUDA driver that UCX may load. The
// program may start a thread at the same time, under any other name.
bool is_name_of_a_library_thread(std::string_view name) {
  return name.starts_with("pgas/") || name == "async" || name == "fuse" || name == "stats" ||
         name.starts_with("cuda");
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

// The main thread stays listed after its pthread_exit.
bool is_live_program_thread(pid_t thread) {
  const std::string status = line_about(thread, "stat");
  if (status.empty() || status[status.rfind(')') + 2] == 'Z') return false;
  if (line_about(thread, "comm") == kStartingName) return thread == starting_thread;
  LibraryThreads& known = LibraryThreads::instance();
  const std::lock_guard lock(known.mutex);
  return !known.ids.contains(thread);
}

// A join, or a wait for a lock, a condition or OpenMP's next region, is an untimed futex call.
bool sleeps_with_no_time_limit(pid_t thread) {
  std::istringstream call(line_about(thread, "syscall"));
  long number = -1;
  std::string timeout;
  call >> number >> timeout >> timeout >> timeout >> timeout;
  return number == SYS_futex && timeout == "0x0";
}

}  // namespace

void count_as_library_thread(pid_t thread) {
  LibraryThreads& known = LibraryThreads::instance();
  const std::lock_guard lock(known.mutex);
  known.ids.insert(thread);
}

OwnThreadScope::OwnThreadScope() { count_as_library_thread(gettid()); }

OwnThreadScope::~OwnThreadScope() {
  LibraryThreads& known = LibraryThreads::instance();
  const std::lock_guard lock(known.mutex);
  known.ids.erase(gettid());
}

// A thread inherits its creator's name, and nothing else shows who has started it. The name also
// finds the threads of our modules, whose OwnThreadScope writes to the module's own LibraryThreads.
StartingLibraries::StartingLibraries()
    : before_(all_threads()), own_name_(line_about(gettid(), "comm")) {
  starting_thread = gettid();
  prctl(PR_SET_NAME, kStartingName);
}

StartingLibraries::~StartingLibraries() {
  prctl(PR_SET_NAME, own_name_.c_str());
  LibraryThreads& known = LibraryThreads::instance();
  const std::lock_guard lock(known.mutex);
  const std::set<pid_t> threads = all_threads();
  std::erase_if(known.ids, [&](pid_t thread) { return !threads.contains(thread); });
  for (const pid_t thread : threads) {
    if (before_.contains(thread)) continue;
    const std::string name = line_about(thread, "comm");
    if (name != own_name_ && is_name_of_a_library_thread(name)) known.ids.insert(thread);
  }
}

std::optional<std::string> sleep_of_threads_not(const std::set<pid_t>& in_the_library) {
  const std::set<pid_t> threads = all_threads();
  if (threads.empty()) return std::nullopt;
  std::string times_run;
  for (const pid_t thread : threads) {
    if (in_the_library.contains(thread) || !is_live_program_thread(thread)) continue;
    if (!sleeps_with_no_time_limit(thread)) return std::nullopt;
    times_run += line_about(thread, "schedstat");
  }
  return times_run;
}

// A thread may start another and end after we have listed the threads, so we list them again.
bool program_threads_have_ended() {
  const std::set<pid_t> threads = all_threads();
  return !threads.empty() && std::ranges::none_of(threads, is_live_program_thread) &&
         all_threads() == threads;
}

}  // namespace pgas
