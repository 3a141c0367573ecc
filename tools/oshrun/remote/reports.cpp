#include "oshrun/remote/reports.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <optional>
#include <sstream>
#include <utility>

#include "core/os/thread.hpp"
#include "oshrun/local/exit_notice.hpp"
#include "oshrun/local/spawn.hpp"

namespace pgas::oshrun {
namespace {

// Starts a report, perhaps in the middle of a PE's line. Ordinary text never contains \x1E.
constexpr std::string_view kMark = "\x1Eoshrun ";
// Short enough that launchers forward a report in one piece.
constexpr size_t kLongestText = 512;
constexpr size_t kLongestReport = 2 * kLongestText;

std::optional<Report> parse(std::string_view line) {
  if (!line.starts_with(kMark)) return std::nullopt;
  std::istringstream fields{std::string(line.substr(kMark.size()))};
  char kind = 0;
  Report report{};
  if (!(fields >> kind >> report.pe >> report.status)) return std::nullopt;
  report.kind = static_cast<Report::Kind>(kind);
  std::getline(fields >> std::ws, report.text);
  return report;
}

}  // namespace

void Report::send() const {
  write_all(STDERR_FILENO, fmt::format("{}{} {} {} {}\n", kMark, static_cast<char>(kind), pe,
                                       status, text.substr(0, kLongestText)));
}

LauncherStream::LauncherStream(int sink) : sink_(sink) {}

void LauncherStream::attach() const noexcept { dup2(pipe_.write_end.get(), sink_); }

void LauncherStream::start() {
  pipe_.write_end = File();
  thread_ = start_thread("pgas/relay", [this] {
    std::string pending;
    while (read_more(pipe_.read_end.get(), pending)) {
      sink_ == STDERR_FILENO ? sift(pending) : pass_on(std::exchange(pending, {}));
    }
    pass_on(pending);
  });
}

void LauncherStream::finish() { thread_ = {}; }

std::vector<Report> LauncherStream::take_reports() {
  const std::lock_guard lock(mutex_);
  return std::exchange(reports_, {});
}

// Leaves in `pending` only what may be the start of a report.
void LauncherStream::sift(std::string& pending) {
  std::string text;
  std::string_view rest = pending;
  while (!rest.empty()) {
    const std::string_view line = rest.substr(0, std::min(rest.find('\n'), kLongestReport));
    const bool unfinished = line.size() == rest.size();
    if (unfinished && kMark.starts_with(line.substr(0, kMark.size()))) break;
    if (const auto report = parse(line)) {
      if (report->kind == Report::Kind::kExitedEarly && !std::exchange(told_of_an_exit_, true)) {
        text += (text.empty() ? mid_line_ : text.back() != '\n') ? "\n" : "";
        text += ExitNotice::text_for(report->pe);
      }
      const std::lock_guard lock(mutex_);
      reports_.push_back(*report);
      rest.remove_prefix(line.size() + 1);
    } else {
      const std::string_view plain = rest.substr(0, rest.find(kMark[0], 1));
      text += plain;
      rest.remove_prefix(plain.size());
    }
  }
  pending = std::string(rest);
  pass_on(text);
}

void LauncherStream::pass_on(std::string_view text) {
  if (text.empty() || write_error_ != 0) return;
  if (!write_all(sink_, text)) write_error_ = errno;
  mid_line_ = text.back() != '\n';
  bytes_copied_ += text.size();
}

}  // namespace pgas::oshrun
