#include "command.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <stdexcept>
#include <utility>

namespace jobs {
namespace {

constexpr int kRecheckMilliseconds = 100;
constexpr int kPipeBytes = 65536;  // The default varies with the page size.
constexpr size_t kMostShown = 2000;

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::runtime_error("cannot create a pipe");
    read_end = ends[0];
    write_end = ends[1];
    fcntl(read_end, F_SETPIPE_SZ, kPipeBytes);
  }
  int read_end;
  int write_end;
};

void close_once(int& descriptor) {
  if (descriptor >= 0) close(std::exchange(descriptor, -1));
}

void read_some(int& source, std::string& received) {
  std::array<char, kPipeBytes> buffer;
  const ssize_t length = read(source, buffer.data(), buffer.size());
  if (length <= 0) return close_once(source);
  received.append(buffer.data(), static_cast<size_t>(length));
}

// Settings and launchers' variables of whoever runs the tests must not reach the jobs.
void reset_environment(const std::string& directory) {
  const char* inherited = std::getenv("PATH");
  const std::string path = std::string(PROGRAM_PATH ":") + (inherited ? inherited : "/usr/bin");
  std::map<std::string, std::string> kept = {
      {"PATH", path}, {"HOME", directory}, {"TMPDIR", directory}};
  kept["RES_OPTIONS"] = "attempts:0";  // Made-up host names must not reach a name server.
  // All but the first are set by the scripts that make a cluster.
  for (const char* name :
       {"LD_LIBRARY_PATH", "OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM",
        "PRTE_ALLOW_RUN_AS_ROOT", "PRTE_ALLOW_RUN_AS_ROOT_CONFIRM", "SLURM_CONF"}) {
    if (const char* value = std::getenv(name)) kept[name] = value;
  }
  clearenv();
  for (const auto& [name, value] : kept) setenv(name.c_str(), value.c_str(), 1);
}

void reset_signals() {
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

char state_of(pid_t process) {
  std::string line;
  std::getline(std::ifstream("/proc/" + std::to_string(process) + "/stat"), line);
  return line.empty() ? Command::kReaped : line.at(line.rfind(')') + 2);
}

std::string describe(const Result& result) {
  return "status " + std::to_string(result.status) + "\n--- stdout\n" +
         result.out.substr(0, kMostShown) + "\n--- stderr\n" + result.err.substr(0, kMostShown);
}

}  // namespace

Command::Command(std::string line)
    : line_(std::move(line)),
      directory_(std::filesystem::temp_directory_path() / "pgas-jobs-XXXXXX"),
      deadline_(std::chrono::steady_clock::now() + std::chrono::seconds(TIME_LIMIT_SECONDS)) {
  if (mkdtemp(directory_.data()) == nullptr) throw std::runtime_error("cannot make a directory");
  std::signal(SIGPIPE, SIG_IGN);
  const Pipe in;
  const Pipe out;
  const Pipe err;
  const Pipe witness;
  pid_ = fork();
  if (pid_ < 0) throw std::runtime_error("cannot fork");
  if (pid_ == 0) {
    setsid();
    dup2(in.read_end, STDIN_FILENO);
    dup2(out.write_end, STDOUT_FILENO);
    dup2(err.write_end, STDERR_FILENO);
    fcntl(witness.write_end, F_SETFD, 0);
    reset_environment(directory_);
    reset_signals();
    const std::string script = "ulimit -c 0; set -o pipefail; " + line_;
    if (chdir(directory_.c_str()) == 0) execlp("bash", "bash", "-c", script.c_str(), nullptr);
    _exit(EXIT_FAILURE);
  }
  for (const int theirs : {in.read_end, out.write_end, err.write_end, witness.write_end}) {
    close(theirs);
  }
  in_ = in.write_end;
  out_ = out.read_end;
  err_ = err.read_end;
  witness_ = witness.read_end;
}

Command::~Command() {
  // The shell is not reaped yet, so the group's id is still ours.
  if (pid_ != 0) {
    kill(pid_, SIGKILL);
    kill(-pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  for (int* descriptor : {&in_, &out_, &err_, &witness_}) close_once(*descriptor);
  std::error_code ignored;
  std::filesystem::remove_all(directory_, ignored);
}

void Command::type(const std::string& text) const {
  if (write(in_, text.data(), text.size()) != std::ssize(text)) {
    throw std::runtime_error("nobody reads the input of: " + line_);
  }
}

void Command::end_input() { close_once(in_); }

const std::string& Command::await_out(const std::string& text) {
  return await(out_, result_.out, text);
}

const std::string& Command::await_err(const std::string& text) {
  return await(err_, result_.err, text);
}

const std::string& Command::await(int& source, std::string& received, const std::string& text) {
  while (received.find(text) == std::string::npos) {
    if (source < 0) throw std::runtime_error("never printed " + text + ": " + describe(finish()));
    check_time();
    pollfd event{source, POLLIN, 0};
    if (poll(&event, 1, kRecheckMilliseconds) > 0) read_some(source, received);
  }
  return received;
}

void Command::await_exit(pid_t process) const {
  while (state_of(process) != 'Z' && state_of(process) != kReaped) {
    check_time();
    poll(nullptr, 0, 1);
  }
}

void Command::await_state(pid_t process, char state) const {
  while (state_of(process) != state) {
    check_time();
    poll(nullptr, 0, 1);
  }
}

Result Command::finish() {
  end_input();
  while (out_ >= 0 || err_ >= 0 || witness_ >= 0) {
    check_time();
    std::array<pollfd, 3> events{{{out_, POLLIN, 0}, {err_, POLLIN, 0}, {witness_, 0, 0}}};
    poll(events.data(), events.size(), kRecheckMilliseconds);
    if (events[0].revents != 0) read_some(out_, result_.out);
    if (events[1].revents != 0) read_some(err_, result_.err);
    if (events[2].revents != 0) close_once(witness_);
  }
  int status = 0;
  waitpid(std::exchange(pid_, 0), &status, 0);
  result_.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  for (const auto& entry : std::filesystem::directory_iterator(directory_)) {
    result_.files.push_back(entry.path().filename());
  }
  return result_;
}

void Command::check_time() const {
  if (std::chrono::steady_clock::now() < deadline_) return;
  throw std::runtime_error("out of time, with processes left: " + line_ + "\n" + describe(result_));
}

Result run(const std::string& line) { return Command(line).finish(); }

testing::AssertionResult matches(const std::string& text, const std::string& pattern) {
  if (fnmatch(pattern.c_str(), text.c_str(), 0) == 0) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "\n" << text << "\ndoes not match\n" << pattern;
}

testing::AssertionResult ended(const Result& result, int status, const std::string& err_pattern) {
  if (result.status == status && matches(result.err, err_pattern)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "wanted status " << status << " and stderr\n"
                                     << err_pattern << "\nbut got " << describe(result);
}

testing::AssertionResult printed(const Result& result, const std::string& lines) {
  if (ended(result, 0, "") && sorted_lines(result.out) == sorted_lines(lines)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << "wanted success and the lines\n"
         << lines.substr(0, kMostShown) << "\nbut got " << describe(result);
}

std::vector<std::string> sorted_lines(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  std::sort(lines.begin(), lines.end());
  return lines;
}

long number_after(const std::string& text, const std::string& label) {
  const size_t position = text.find(label);
  if (position == std::string::npos) throw std::runtime_error("no " + label + " in: " + text);
  return std::stol(text.substr(position + label.size()));
}

}  // namespace jobs
