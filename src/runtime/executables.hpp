#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "memory/address_map.hpp"
#include "runtime/job_info.hpp"

namespace pgas {

// Asks about each PE when it is first needed, so that no PE has to hear from all others.
class KnownExecutables final : public Executables {
 public:
  explicit KnownExecutables(const Bootstrap& bootstrap)
      : bootstrap_(bootstrap), answers_(static_cast<size_t>(bootstrap.n_pes())) {}

  bool is_ours(int pe) const override {
    std::atomic<Answer>& answer = answers_[static_cast<size_t>(pe)];
    if (answer == Answer::kUnknown) {
      answer = JobInfo::runs_our_executable(bootstrap_, pe) ? Answer::kOurs : Answer::kAnother;
    }
    return answer == Answer::kOurs;
  }

 private:
  enum class Answer : uint8_t { kUnknown, kOurs, kAnother };

  const Bootstrap& bootstrap_;
  mutable std::vector<std::atomic<Answer>> answers_;
};

}  // namespace pgas
