#pragma once

#include <array>
#include <chrono>
#include <deque>
#include <optional>
#include <string>

#include "core/os/file.hpp"
#include "core/os/thread.hpp"
#include "oshrun/cli/output_policy.hpp"

namespace pgas::oshrun {

std::string describe_lost_output(int error);

// Call this when the job is over and only its output remains to be read. From then on this process
// ends when it is asked to stop, or when its parent dies, which hangs up `owner`.
void prepare_to_wait_for_reader(const File& owner);

// Copies the PEs' output to ours, so that no line holds text from two PEs. It has a thread of its
// own, as a slow reader must not keep a failed job from being ended.
class OutputForwarder {
 public:
  OutputForwarder(OutputPolicy policy, int n_pes);
  OutputForwarder(const OutputForwarder&) = delete;
  OutputForwarder& operator=(const OutputForwarder&) = delete;
  ~OutputForwarder() { finish(); }

  // The descriptors to give `pe` as its standard output and standard error. Throws CannotRun if
  // a file for them cannot be made.
  std::array<File, 2> connect(int pe);

  // The descriptor for what oshrun itself has to say while the job runs.
  File connect_oshrun() { return open_stream(kOshrun, errors_); }

  void start();

  // Copies what has been written so far, and stops.
  void finish();

  // After finish(): writes a line of oshrun's own to standard error.
  void say(std::string_view line);

  // After finish(): the errno of a write that failed, unless the reader had just quit (EPIPE).
  std::optional<int> write_error() const noexcept { return write_error_; }

 private:
  using Clock = std::chrono::steady_clock;
  struct Stream;

  struct Sink {
    int descriptor;
    bool terminal;
    bool broken = false;
    const Stream* unfinished_line = nullptr;  // The stream whose partial line was written last.
  };

  struct Stream {
    int pe;
    Sink* sink;
    File source;  // Closed at the end of the stream.
    std::string pending;
    std::optional<Clock::time_point> prompt_due;  // When `pending` is to be shown, unfinished.
    File copy;  // A file that gets all of the stream, with no tags.
    bool shown = true;
  };

  enum class Partial { kHold, kShow };

  static constexpr int kOshrun = -1;  // In place of a PE.

  File open_stream(int pe, Sink* sink);
  File open_pe_stream(int pe, size_t stream, File copy);
  void run();
  bool read_from(Stream& stream);
  void emit(Stream& stream, Partial partial);
  void write_to(Sink& sink, std::string_view text);
  static std::string tagged(const Stream& stream, std::string_view text);

  OutputPolicy policy_;
  int n_pes_;
  Sink output_;
  Sink own_errors_;
  Sink* errors_;  // The same as output_ if both go to one place.
  std::deque<Stream> streams_;
  std::optional<int> write_error_;
  Pipe stop_ = Pipe::open();
  Thread thread_;
};

}  // namespace pgas::oshrun
