#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/os/file.hpp"

namespace pgas::oshrun {

// A program's name, and then its arguments.
using Command = std::vector<std::string>;

inline void append(Command& command, const Command& more) {
  command.insert(command.end(), more.begin(), more.end());
}

struct CannotRun {
  static CannotRun for_program(const std::string& name, int error);

  std::string cause;
  int status;  // For the program itself, 127 or 126, as from a shell.
};

// Searches for the program as a Spawner in the directory `start` does. It may not exist.
std::filesystem::path path_of_program(const std::string& program,
                                      const std::filesystem::path& start);

void set_variable(const std::string& name, const std::string& value);

// As fork(), but a failure throws an error that names the limit which caused it.
pid_t checked_fork(std::string_view action);

// Starts processes that run one command, and that die with this process.
class Spawner {
 public:
  // The processes start in `directory`, unless that is empty. Throws CannotRun if they could not.
  explicit Spawner(Command command, const std::string& directory = "");

  // `prepare` runs in the new process.
  pid_t start(const std::function<void()>& prepare);

  // Waits until every started process has exec'd the program, or throws CannotRun.
  void confirm();

 private:
  Command command_;
  std::string directory_;
  Pipe errors_ = Pipe::open();
};

// What a command on PATH writes to both its streams, if it can be run and succeeds.
std::optional<std::string> output_of(const Command& command);

// Appends what one read gives. Returns false at the end, or on an error.
bool read_more(int descriptor, std::string& text);

}  // namespace pgas::oshrun
