// Runs shell commands as a user would, with the tools and the scenario programs on PATH.
#pragma once

#include <gtest/gtest.h>
#include <sys/types.h>

#include <chrono>
#include <string>
#include <vector>

namespace jobs {

struct Result {
  int status = 0;  // As a shell gives it.
  std::string out;
  std::string err;
  std::vector<std::string> files;  // Left in the working directory, which is also TMPDIR.
};

// A line of bash, in an empty directory and a bare environment. Its output is read only within
// the calls that wait, which throw once the command has used up its time.
class Command {
 public:
  static constexpr char kReaped = 'X';

  explicit Command(std::string line);
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  ~Command();

  // The shell's, and so the program's if the line starts with `exec`.
  pid_t pid() const { return pid_; }

  void type(const std::string& text) const;
  void end_input();

  // These wait for `text`, and return all that the stream has had so far.
  const std::string& await_out(const std::string& text);
  const std::string& await_err(const std::string& text);

  // Waits until a process of the command has exited, or is in the given state of ps(1).
  void await_exit(pid_t process) const;
  void await_state(pid_t process, char state) const;

  // Closes standard input, and waits until every process that the command started is gone.
  Result finish();

 private:
  const std::string& await(int& source, std::string& received, const std::string& text);
  void check_time() const;

  std::string line_;
  std::string directory_;
  std::chrono::steady_clock::time_point deadline_;
  pid_t pid_ = 0;
  int in_ = -1;
  int out_ = -1;
  int err_ = -1;
  int witness_ = -1;  // All descendants inherit its other end.
  Result result_;
};

Result run(const std::string& line);

// In patterns, * stands for any text.
testing::AssertionResult matches(const std::string& text, const std::string& pattern);
testing::AssertionResult ended(const Result& result, int status, const std::string& err_pattern);

// Status 0, nothing on standard error, and these lines on standard output in any order.
testing::AssertionResult printed(const Result& result, const std::string& lines);

std::vector<std::string> sorted_lines(const std::string& text);

// The number that follows `label`.
long number_after(const std::string& text, const std::string& label);

}  // namespace jobs
