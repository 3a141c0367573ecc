// Writes the Trace Event Format, with a process for each PE.
#include <fmt/format.h>

#include <atomic>
#include <deque>

#include "core/config/report_files.hpp"
#include "core/error.hpp"
#include "debug/profile/recorder.hpp"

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

struct Events final : Recorder::Log {
  explicit Events(std::atomic<int64_t>& room_of_the_pe) : room(room_of_the_pe) {}

  void count_call(const RecordedCall& call) override {
    if (room-- > 0) all.push_back({call.name, call.record});
  }

  std::atomic<int64_t>& room;
  std::vector<Event> all;
};

class Tracer final : public Recorder {
 public:
  Tracer(const JobParts& parts, std::string path)
      : parts_(parts), path_(std::move(path)), share_(kMostEvents / parts.router.n_pes()) {}

  Log& new_log() override { return threads_.emplace_back(room_); }

  void add_own(PeRecords& records) override {
    records.add<int64_t>(std::array{std::max<int64_t>(-room_, 0)});
    records.add<char>(own_events());
  }

  void take(int pe, PeRecords& records) override {
    left_out_ += records.take<int64_t>().at(0);
    const std::vector<char> text = records.take<char>();
    if (pe == 0) file_.emplace(path_);
    file_->write(pe == 0 ? "{\"traceEvents\":[\n" : ",\n");
    file_->write({text.data(), text.size()});
  }

  void write(std::span<const int> /*missing_pes*/) override {
    file_->write("\n],\"displayTimeUnit\":\"ns\"}\n");
    file_.reset();
    if (left_out_ == 0) return;
    report(0, fmt::format("warning: the trace has room for the first {} calls of each PE, and "
                          "leaves out {}",
                          share_, left_out_));
  }

 private:
  std::string own_events() const {
    const int pe = parts_.router.pe();
    std::string text = fmt::format(
        R"({{"ph":"M","pid":{1},"name":"process_name","args":{{"name":"PE {0}"}}}},)"
        R"({{"ph":"M","pid":{1},"name":"process_sort_index","args":{{"sort_index":{0}}}}})",
        pe, pe + 1);         // Viewers take process 0 for the kernel's.
    int64_t track = pe + 1;  // Viewers also need thread numbers to be unique in the trace.
    for (const Events& of_a_thread : threads_) {
      for (const auto& [call, record] : of_a_thread.all) {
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
  std::atomic<int64_t> room_ = share_;  // Below 0, it counts the calls that are left out.
  std::deque<Events> threads_;

  // On PE 0.
  std::optional<ReportFile> file_;
  int64_t left_out_ = 0;
};

}  // namespace

std::unique_ptr<Recorder> make_tracer(const JobParts& parts, std::string path) {
  return std::make_unique<Tracer>(parts, std::move(path));
}

}  // namespace pgas::debug
