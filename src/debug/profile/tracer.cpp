// Writes the Trace Event Format, with a process for each PE.
#include <fmt/format.h>

#include <atomic>

#include "core/config/report_files.hpp"
#include "core/error.hpp"
#include "debug/profile/gather.hpp"
#include "debug/profile/per_thread.hpp"
#include "debug/profile/recorders.hpp"

namespace pgas::debug {
namespace {

// The PEs share this budget equally. No event takes more than 250 bytes.
constexpr int64_t kMostEvents = 400'000;

struct Event {
  const char* call;
  CallFrame::Record record;
};

double microseconds(std::chrono::nanoseconds time) {
  return std::chrono::duration<double, std::micro>(time).count();
}

class Tracer final : public Mode {
 public:
  Tracer(const JobParts& parts, std::string path)
      : parts_(parts), path_(std::move(path)), share_(kMostEvents / parts.router.n_pes()) {}

  void leave(CallFrame& frame) noexcept override {
    if (calls_++ < share_) events_.own().push_back({frame.call(), frame.record()});
  }

  void finish() override {
    const int64_t left_out =
        parts_.world.allreduce_sum({std::max<int64_t>(calls_ - share_, 0), 0, 0})[0];
    std::optional<ReportFile> file;
    if (parts_.router.pe() == 0) file.emplace(path_).write(R"({"traceEvents":[)");
    gather<char>(parts_, own_events(), [&](int pe, std::span<const char> text) {
      file->write(pe == 0 ? "\n" : ",\n");
      file->write({text.data(), text.size()});
    });
    if (!file) return;
    file->write("\n],\"displayTimeUnit\":\"ns\"}\n");
    if (left_out == 0) return;
    report(0, fmt::format("warning: the trace has room for the first {} calls of each PE, and "
                          "leaves out {}",
                          share_, left_out));
  }

 private:
  std::string own_events() const {
    const int pe = parts_.router.pe();
    std::string text = fmt::format(
        R"({{"ph":"M","pid":{1},"name":"process_name","args":{{"name":"PE {0}"}}}},)"
        R"({{"ph":"M","pid":{1},"name":"process_sort_index","args":{{"sort_index":{0}}}}})",
        pe, pe + 1);         // Viewers take process 0 for the kernel's.
    int64_t track = pe + 1;  // Viewers also need thread numbers to be unique in the trace.
    for (const std::vector<Event>& of_a_thread : events_.all()) {
      for (const auto& [call, record] : of_a_thread) {
        text += fmt::format(
            ",\n"
            R"({{"ph":"X","pid":{},"tid":{},"name":"{}","ts":{:.3f},"dur":{:.3f},"args":{{"waited_us":{:.3f})",
            pe + 1, track, call, microseconds(record.entered), microseconds(record.spent),
            microseconds(record.waited));
        if (record.peer != CallFrame::kNobody) {
          text += fmt::format(R"(,"pe":{},"bytes":{})", record.peer, record.bytes);
        }
        text += "}}";
      }
      track += parts_.router.n_pes();
    }
    return text;
  }

  const JobParts& parts_;
  std::string path_;
  int64_t share_;
  std::atomic<int64_t> calls_ = 0;
  PerThread<std::vector<Event>> events_;
};

}  // namespace

std::unique_ptr<Mode> make_tracer(const JobParts& parts, std::string path) {
  return std::make_unique<Tracer>(parts, std::move(path));
}

}  // namespace pgas::debug
