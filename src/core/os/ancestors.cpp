#include "core/os/ancestors.hpp"

#include <fmt/core.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace pgas {
namespace {

std::vector<std::string> entries_in(pid_t pid, const char* file, char separator) {
  std::ifstream stream(fmt::format("/proc/{}/{}", pid, file));
  std::vector<std::string> entries;
  for (std::string entry; std::getline(stream, entry, separator);) entries.push_back(entry);
  return entries;
}

}  // namespace

std::vector<std::string> Ancestor::environment() const { return entries_in(pid, "environ", '\0'); }

bool Ancestor::maps_file(std::string_view part_of_path) const {
  return std::ranges::any_of(entries_in(pid, "maps", '\n'), [&](const std::string& line) {
    return line.find(part_of_path) != std::string::npos;
  });
}

bool Ancestor::has_thread(std::string_view start_of_name) const {
  std::error_code ignored;
  for (const auto& thread :
       std::filesystem::directory_iterator(fmt::format("/proc/{}/task", pid), ignored)) {
    std::string thread_name;
    std::ifstream(thread.path() / "comm") >> thread_name;
    if (thread_name.starts_with(start_of_name)) return true;
  }
  return false;
}

std::string Ancestor::title() const {
  const std::vector<std::string> arguments = entries_in(pid, "cmdline", '\0');
  return arguments.empty() ? "" : arguments.front();
}

std::vector<Ancestor> ancestors() {
  std::vector<Ancestor> found;
  for (pid_t pid = getppid(); pid > 0;) {
    // "PID (NAME) STATE PARENT ...", where the name may hold anything.
    const std::vector<std::string> status = entries_in(pid, "stat", '\0');
    if (status.empty()) break;
    const size_t start = status[0].find('(') + 1;
    const size_t end = status[0].rfind(')');
    found.push_back({pid, status[0].substr(start, end - start)});
    char state = 0;
    if (!(std::istringstream(status[0].substr(end + 1)) >> state >> pid)) break;
  }
  return found;
}

// Uses syscall(), as glibc's <sys/pidfd.h> does not compile as C++ before version 2.37.
File open_process(pid_t pid) noexcept {
  return File(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
}

}  // namespace pgas
