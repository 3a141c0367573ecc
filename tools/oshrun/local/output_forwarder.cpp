#include "oshrun/local/output_forwarder.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <vector>

#include "core/bytes.hpp"
#include "core/error.hpp"
#include "core/os/thread.hpp"
#include "oshrun/local/signals.hpp"
#include "oshrun/local/spawn.hpp"

namespace pgas::oshrun {
namespace {

// Past this size, a line is shown before its end, and stops holding up other PEs' output.
constexpr size_t kMostHeld = 16 * kMiB;

// An unfinished line that PE 0 leaves alone for this long is taken for a prompt.
constexpr std::chrono::milliseconds kPromptDelay{100};

// stdio writes blocks of this size to a pipe. Such a block may end in mid-line, but is no prompt.
constexpr size_t kStdioBlock = 4 * kKiB;

constexpr std::chrono::milliseconds kReaderTimeout{500};

bool hung_up(const File& pipe) {
  pollfd event{pipe.get(), 0, 0};
  return poll(&event, 1, 0) > 0;
}

// The signal may be a late copy of the one that ended the job, so exit only once the reader stalls.
void let_signals_end_the_wait_for_a_reader() {
  start_thread("pgas/patience", [] {
    const int signal = await_request_to_stop();
    do {
      std::this_thread::sleep_for(kReaderTimeout);
    } while (!reader_is_behind());
    _exit(128 + signal);
  }).detach();
}

File create_with_directories(const std::filesystem::path& path) {
  std::error_code ignored;  // The error of open() says the same.
  std::filesystem::create_directories(path.parent_path(), ignored);
  File file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (file) return file;
  throw CannotRun{
      fmt::format("cannot write output to {:?}: {}", path.string(), describe_errno(errno)),
      EXIT_FAILURE};
}

bool same_file(int one, int other) {
  struct stat first {};
  struct stat second {};
  return fstat(one, &first) == 0 && fstat(other, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

}  // namespace

std::string describe_lost_output(int error) {
  return "cannot write the job's output: " + describe_errno(error);
}

void prepare_to_wait_for_reader(const File& owner) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (hung_up(owner)) _exit(EXIT_FAILURE);
  let_signals_end_the_wait_for_a_reader();
  std::signal(SIGPIPE, SIG_IGN);
}

OutputForwarder::OutputForwarder(OutputPolicy policy, int n_pes)
    : policy_(std::move(policy)),
      n_pes_(n_pes),
      output_{STDOUT_FILENO, isatty(STDOUT_FILENO) != 0},
      own_errors_{STDERR_FILENO, isatty(STDERR_FILENO) != 0},
      errors_(same_file(STDOUT_FILENO, STDERR_FILENO) ? &output_ : &own_errors_) {}

std::array<File, 2> OutputForwarder::connect(int pe) {
  std::array<File, 2> copies;
  for (size_t stream = 0; stream < (policy_.merges_streams ? 1 : 2); ++stream) {
    const std::string path = policy_.file_of(pe, n_pes_, stream);
    if (!path.empty()) copies[stream] = create_with_directories(path);
  }
  // In one file, two streams would write over each other.
  const bool merged = policy_.merges_streams || same_file(copies[0].get(), copies[1].get());
  File output = open_pe_stream(pe, 0, std::move(copies[0]));
  File errors = merged ? File::adopt(fcntl(output.get(), F_DUPFD_CLOEXEC, 0), "copy a pipe")
                       : open_pe_stream(pe, 1, std::move(copies[1]));
  return {std::move(output), std::move(errors)};
}

File OutputForwarder::open_pe_stream(int pe, size_t stream, File copy) {
  File write_end = open_stream(pe, stream == 0 ? &output_ : errors_);
  streams_.back().copy = std::move(copy);
  streams_.back().shown = policy_.is_shown(stream);
  return write_end;
}

File OutputForwarder::open_stream(int pe, Sink* sink) {
  Pipe pipe = Pipe::open();
  checked(fcntl(pipe.read_end.get(), F_SETFL, O_NONBLOCK), "set up a pipe");
  streams_.push_back({pe, sink, std::move(pipe.read_end), {}, {}, File()});
  return std::move(pipe.write_end);
}

void OutputForwarder::start() {
  thread_ = start_thread("pgas/relay", [this] { run(); });
}

void OutputForwarder::finish() {
  stop_.write_end = File();
  thread_ = {};
}

void OutputForwarder::say(std::string_view line) {
  const bool mid_line = std::exchange(errors_->unfinished_line, nullptr) != nullptr;
  write_to(*errors_, fmt::format("{}oshrun: {}\n", mid_line ? "\n" : "", line));
}

void OutputForwarder::run() {
  std::vector<pollfd> events(streams_.size() + 1, {stop_.read_end.get(), POLLIN, 0});
  while (events.back().revents == 0) {
    bool prompt_waits = false;
    for (size_t i = 0; i < streams_.size(); ++i) {
      events[i].fd = streams_[i].source.get();
      prompt_waits |= streams_[i].prompt_due && !streams_[i].pending.empty();
    }
    poll(events.data(), events.size(), prompt_waits ? static_cast<int>(kPromptDelay.count()) : -1);
    const Clock::time_point now = Clock::now();
    for (size_t i = 0; i < streams_.size(); ++i) {
      if (events[i].revents != 0) read_from(streams_[i]);
    }
    // A stream with an unfinished line goes first, as ending that line unblocks the other streams.
    for (Stream& stream : streams_) {
      if (stream.sink->unfinished_line == &stream) emit(stream, Partial::kHold);
    }
    for (Stream& stream : streams_) {
      emit(stream,
           stream.prompt_due && now >= *stream.prompt_due ? Partial::kShow : Partial::kHold);
    }
  }

  for (Stream& stream : streams_) {
    while (read_from(stream)) {
    }
    stream.source = File();
    if (stream.sink->unfinished_line == &stream) emit(stream, Partial::kShow);
  }
  for (Stream& stream : streams_) emit(stream, Partial::kShow);
}

// Returns whether there may be more.
bool OutputForwarder::read_from(Stream& stream) {
  std::array<char, 64 * kKiB> buffer;
  const ssize_t length = read(stream.source.get(), buffer.data(), buffer.size());
  if (length > 0) {
    const std::string_view text(buffer.data(), static_cast<size_t>(length));
    if (stream.copy && !write_all(stream.copy.get(), text)) write_error_ = errno;
    if (stream.shown) stream.pending += text;
    const bool may_prompt = stream.pe == 0 && length % kStdioBlock != 0;
    stream.prompt_due = may_prompt ? std::optional(Clock::now() + kPromptDelay) : std::nullopt;
  }
  // Closing the source passes a broken pipe on to the PE, as if it had written to the sink itself.
  if (length == 0 || stream.sink->broken) stream.source = File();
  return length > 0 && stream.source;
}

void OutputForwarder::emit(Stream& stream, Partial partial) {
  if (stream.pending.empty()) return;
  Sink& sink = *stream.sink;
  const bool overfull = stream.pending.size() > kMostHeld;
  const Stream* other = sink.unfinished_line != &stream ? sink.unfinished_line : nullptr;
  // A person at a terminal would rather see a broken line than wait for its end.
  if (other != nullptr && other->source && !sink.terminal && !overfull) return;

  size_t length = stream.pending.rfind('\n') + 1;
  const bool continuing = sink.unfinished_line == &stream && length == 0;
  if (partial == Partial::kShow || !stream.source || continuing || (overfull && length == 0)) {
    length = stream.pending.size();
  }
  if (length == 0) return;

  const std::string_view text(stream.pending.data(), length);
  if (other != nullptr) write_to(sink, "\n");
  const bool has_tags = policy_.tag_lines && stream.pe != kOshrun;
  has_tags ? write_to(sink, tagged(stream, text)) : write_to(sink, text);
  sink.unfinished_line = text.back() == '\n' ? nullptr : &stream;
  stream.pending.erase(0, length);
}

void OutputForwarder::write_to(Sink& sink, std::string_view text) {
  if (sink.broken || write_all(sink.descriptor, text)) return;
  sink.broken = true;
  if (errno != EPIPE) write_error_ = errno;
}

std::string OutputForwarder::tagged(const Stream& stream, std::string_view text) {
  const std::string tag = fmt::format("[{}] ", stream.pe);
  std::string result;
  bool line_start = stream.sink->unfinished_line != &stream;
  for (const char letter : text) {
    if (line_start) result += tag;
    result += letter;
    line_start = letter == '\n';
  }
  return result;
}

}  // namespace pgas::oshrun
