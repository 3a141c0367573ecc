#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <span>
#include <vector>

#include "debug/profile/funnel.hpp"
#include "debug/profile/recorder.hpp"

namespace pgas::debug {

// Brings the PEs' records together, and has PE 0 write the profile and the trace.
//
// The job owns it, and not a mode, as after a global exit its work comes after Mode::finish_early:
// the other PEs can join in only once the exit has been announced.
class ReportWriter {
 public:
  // How long write_after_global_exit() waits for other PEs at most.
  static constexpr std::chrono::milliseconds kTimeToGather{3500};

  // `shared` has Funnel::kSharedBytes of the library segment.
  ReportWriter(Router& router, Location shared) noexcept
      : router_(router), funnel_(router, shared) {}

  Recorder& add(std::unique_ptr<Recorder> recorder) {
    return *recorders_.emplace_back(std::move(recorder));
  }

  // Collective, once the recording has stopped. A barrier must follow.
  void write();

  // From expect_global_exit() on, hold_back() waits until the PEs have finished gathering. So the
  // program's traffic does not keep the records from arriving in time.
  void expect_global_exit() noexcept {
    busy_until_ = Funnel::Deadline::clock::now() + kTimeToGather;
  }
  void hold_back() const noexcept;

  // As write(), but for any thread, and with no barrier. It leaves out the PEs that do not join in
  // soon.
  void write_after_global_exit();

 private:
  std::vector<int> gather(Funnel::Deadline start_by, Funnel::Deadline end_by);
  void complete_files(std::span<const int> missing_pes) const;

  Router& router_;
  Funnel funnel_;
  std::atomic<Funnel::Deadline> busy_until_{};
  std::vector<std::unique_ptr<Recorder>> recorders_;
};

}  // namespace pgas::debug
