#include "core/os/ancestors.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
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

}  // namespace pgas
