#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "bootstrap/local/control_block.hpp"

namespace pgas::oshrun {

// A PE that has exited with 0 and no shmem_finalize waits for the others. If that goes on for long,
// the user may be wondering why the job does not end.
class ExitNotice {
 public:
  static constexpr std::chrono::milliseconds kTimeBetweenLooks{1000};

  explicit ExitNotice(const ControlBlock& control) noexcept : control_(control) {}

  bool was_given() const noexcept { return given_; }

  // Returns the slot index of such a PE, at most once in a job.
  std::optional<int> look();

  static std::string text_for(int pe);

 private:
  const ControlBlock& control_;
  std::optional<int> exited_;
  std::chrono::steady_clock::time_point due_{};
  bool given_ = false;
};

}  // namespace pgas::oshrun
