#pragma once

#include <utility>

namespace pgas {

// While a NoYield lives, this thread's waits do not call the program's yield hook. Use it for a
// wait that holds something which another task could need.
class NoYield {
 public:
  NoYield() noexcept : outer_(std::exchange(in_force_, true)) {}
  NoYield(const NoYield&) = delete;
  NoYield& operator=(const NoYield&) = delete;
  ~NoYield() { in_force_ = outer_; }

  static bool in_force() noexcept { return in_force_; }

 private:
  static inline constinit thread_local bool in_force_ = false;

  bool outer_;
};

}  // namespace pgas
