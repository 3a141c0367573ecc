#pragma once

#include <fmt/core.h>

#include <stdexcept>

namespace pgas::caf {

// The error conditions that a program can tell apart. Each compiler has its own STAT= numbers.
enum class Condition {
  kOther,
  kNoMemory,
  kStoppedImage,
  kFailedImage,
  kLocked,
  kLockedOtherImage,
  kUnlocked,
  kUnlockedFailedImage,
};

// A cause in Fortran's terms. Whoever catches it adds the image and the statement.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  Error(Condition condition, fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)),
        condition_(condition) {}

  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : Error(Condition::kOther, format, std::forward<Args>(args)...) {}

  Condition condition() const noexcept { return condition_; }

 private:
  Condition condition_;
};

}  // namespace pgas::caf
