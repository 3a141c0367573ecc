#include "debug/profile/recorders.hpp"

#include <cstring>
#include <filesystem>
#include <optional>

#include "core/config/report_files.hpp"
#include "debug/profile/per_thread.hpp"
#include "debug/profile/report_writer.hpp"
#include "debug/profile/stopwatch.hpp"

namespace pgas::debug {
namespace {

// Fills in each CallFrame's record, and shows the recorders what happens within a phase.
class Recording final : public Mode {
 public:
  Recording(const JobParts& parts, const Settings& settings)
      : writer_(*parts.report_writer), stopwatch_(parts.counters) {
    // The program may change its directory.
    using std::filesystem::absolute;
    if (const auto& path = settings.profile) {
      recorders_.push_back(&writer_.add(make_profiler(parts, stopwatch_, absolute(*path))));
    }
    if (const auto& path = settings.trace) {
      recorders_.push_back(&writer_.add(make_tracer(parts, absolute(*path))));
    }
  }

  void enter(CallFrame& frame) override {
    if (!frame.is_in_a_handler()) writer_.hold_back();
    const bool opens = stopwatch_.is_running() && !frame.is_in_a_handler();
    // The first look at a line is slow, and is no part of the call's time.
    const Caller caller = opens ? caller_of(frame) : Caller(0);
    frame.record().entered = stopwatch_.now();
    if (!opens) return;
    threads_.change_own([&](ThreadState& thread) { thread.open_call = call_in(frame, caller); });
  }

  void leave(CallFrame& frame) noexcept override {
    frame.record().spent = stopwatch_.now() - frame.record().entered;
    const bool is_running = stopwatch_.is_running();
    const Caller caller = is_running ? caller_of(frame) : Caller(0);
    threads_.change_own([&](ThreadState& thread) {
      if (!frame.is_in_a_handler()) thread.open_call.reset();
      if (is_running && stopwatch_.is_running()) count(thread, call_in(frame, caller));
    });
  }

  void begin_idling(CallFrame& frame) noexcept override {
    if (frame.record().idle_depth++ == 0) frame.record().waited -= stopwatch_.now();
  }
  void end_idling(CallFrame& frame) noexcept override {
    if (--frame.record().idle_depth == 0) frame.record().waited += stopwatch_.now();
  }

  bool transfer(const Transfer& transfer) override {
    const size_t bytes = transfer.bytes + (transfer.signal ? sizeof(uint64_t) : 0);
    CallFrame::current()->record().peer = transfer.pe;
    CallFrame::current()->record().bytes += bytes;
    threads_.change_own([&](ThreadState& thread) {
      if (!stopwatch_.is_running()) return;
      for (Recorder::Log* log : logs_of(thread)) log->count_transfer(transfer, bytes);
    });
    return false;
  }

  // The standard's higher levels are on too. We have no buffers that level 2 could flush.
  void control_profiling(int level) override { stopwatch_.set_running(level > 0); }

  void finish() override {
    stop();
    writer_.write();
  }

  void finish_early() override {
    writer_.expect_global_exit();
    stop();
  }

 private:
  struct ThreadState {
    std::vector<Recorder::Log*> logs;
    std::optional<RecordedCall> open_call;  // As it was at its start.
  };

  // The finalize at exit is called by the loader, and by no line of the program.
  static Caller caller_of(const CallFrame& frame) {
    return std::strcmp(frame.function(), "exit") == 0 ? Caller(0) : Caller::here();
  }

  static RecordedCall call_in(CallFrame& frame, Caller caller) {
    return {frame.call(), caller, frame.record(), frame.is_in_a_handler()};
  }

  const std::vector<Recorder::Log*>& logs_of(ThreadState& thread) {
    if (thread.logs.empty()) [[unlikely]] {
      const std::lock_guard lock(new_logs_);
      for (Recorder* recorder : recorders_) thread.logs.push_back(&recorder->new_log());
    }
    return thread.logs;
  }

  void count(ThreadState& thread, const RecordedCall& call) {
    for (Recorder::Log* log : logs_of(thread)) log->count_call(call);
  }

  // A thread writes to its logs only if it finds the stopwatch running while it holds its lock, so
  // afterwards they stay as they are. A call that is cut short has most likely been waiting.
  void stop() {
    const bool was_running = stopwatch_.is_running();
    stopwatch_.stop_for_good();
    threads_.change_each([&](ThreadState& thread) {
      if (!was_running || !thread.open_call) return;
      CallFrame::Record& record = thread.open_call->record;
      record.waited = record.spent = stopwatch_.now() - record.entered;
      count(thread, *thread.open_call);
    });
  }

  ReportWriter& writer_;
  Stopwatch stopwatch_;
  std::vector<Recorder*> recorders_;
  std::mutex new_logs_;
  PerThread<ThreadState> threads_;
};

}  // namespace

void add_recorders(ModeList& all, const JobParts& parts, const Settings& settings) {
  if (parts.router.pe() == 0) require_writable_reports(settings);
  parts.world.sync();  // So that the PEs' clocks start together.
  all.push_back(std::make_unique<Recording>(parts, settings));
}

}  // namespace pgas::debug
