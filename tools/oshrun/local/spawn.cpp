#include "oshrun/local/spawn.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "core/error.hpp"
#include "core/os/limits.hpp"
#include "oshrun/cli/hosts.hpp"

namespace pgas::oshrun {
namespace {

std::vector<char*> pointers_to(const Command& command) {
  std::vector<char*> words;
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  return words;
}

pid_t fork_dependent(std::string_view action) {
  const pid_t parent = getpid();
  const pid_t pid = checked_fork(action);
  if (pid != 0) return pid;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(EXIT_FAILURE);
  return 0;
}

}  // namespace

CannotRun CannotRun::for_program(const std::string& name, int error) {
  return {fmt::format("cannot run {:?}: {}", name, describe_errno(error)),
          error == ENOENT ? 127 : 126};
}

std::filesystem::path path_of_program(const std::string& program,
                                      const std::filesystem::path& start) {
  const char* directories = std::getenv("PATH");
  if (program.find('/') != std::string::npos || directories == nullptr) return start / program;
  for (const std::string_view directory : split(directories, ':')) {
    std::filesystem::path path = start / directory / program;
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  return start / program;
}

pid_t checked_fork(std::string_view action) {
  const pid_t pid = fork();
  if (pid < 0 && errno == EAGAIN) throw Error("cannot {}: {}", action, explain_task_limit());
  return checked(pid, action);
}

void set_variable(const std::string& name, const std::string& value) {
  checked(setenv(name.c_str(), value.c_str(), 1), "set a variable");
}

Spawner::Spawner(Command command, const std::string& directory) : command_(std::move(command)) {
  if (directory.empty()) return;
  if (access((directory + "/.").c_str(), X_OK) != 0) {
    throw CannotRun{
        fmt::format("cannot enter the directory {:?}: {}", directory, describe_errno(errno)),
        EXIT_FAILURE};
  }
  directory_ = std::filesystem::canonical(directory);
}

pid_t Spawner::start(const std::function<void()>& prepare) {
  const std::vector<char*> words = pointers_to(command_);
  if (const pid_t pid = fork_dependent("start " + command_[0]); pid != 0) return pid;
  prepare();
  if (!directory_.empty()) set_variable("PWD", directory_);
  if (directory_.empty() || chdir(directory_.c_str()) == 0) {
    execvp(words[0], words.data());
    // Like other launchers, we also look in the current directory.
    if (errno == ENOENT && command_[0].find('/') == std::string::npos)
      execv(words[0], words.data());
  }
  const int number = errno;
  write_all(errors_.write_end.get(), {reinterpret_cast<const char*>(&number), sizeof number});
  _exit(EXIT_FAILURE);
}

void Spawner::confirm() {
  // The pipe closes with nothing in it once every exec has succeeded.
  errors_.write_end = File();
  if (int number = 0; read(errors_.read_end.get(), &number, sizeof number) > 0) {
    throw CannotRun::for_program(command_[0], number);
  }
}

std::optional<std::string> output_of(const Command& command) {
  const std::vector<char*> words = pointers_to(command);
  Pipe pipe = Pipe::open();
  const pid_t pid = fork_dependent("start " + command[0]);
  if (pid == 0) {
    dup2(pipe.write_end.get(), STDOUT_FILENO);
    dup2(pipe.write_end.get(), STDERR_FILENO);
    execvp(words[0], words.data());
    _exit(EXIT_FAILURE);
  }
  pipe.write_end = File();
  std::string output;
  while (read_more(pipe.read_end.get(), output)) {
  }
  int wait_status = 0;
  checked(waitpid(pid, &wait_status, 0), "wait for " + command[0]);
  return wait_status == 0 ? std::optional(output) : std::nullopt;
}

bool read_more(int descriptor, std::string& text) {
  std::array<char, 65536> buffer;
  const ssize_t length = read(descriptor, buffer.data(), buffer.size());
  if (length > 0) text.append(buffer.data(), static_cast<size_t>(length));
  return length > 0;
}

}  // namespace pgas::oshrun
