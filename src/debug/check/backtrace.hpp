#pragma once

#include <ucontext.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace pgas::debug {

// The calls in which a signal has interrupted a thread, innermost first.
class Backtrace {
 public:
  // For the handler, in that thread. It allocates nothing. On a damaged stack it may crash itself,
  // and then has the frames that it has found so far. It may change the registers in `context`.
  void capture(ucontext_t& context, std::optional<uintptr_t> fault) noexcept;

  // An indented line for each call, with its function, file and line as far as those are known.
  std::string describe() const;

  // Writes addresses in place of lines, and allocates nothing.
  void write_plainly(int descriptor) const noexcept;

 private:
  struct Frame {
    uintptr_t instruction;
    size_t times;  // More than once in a recursion.
  };

  bool add(uintptr_t instruction) noexcept;
  std::span<const Frame> frames() const noexcept { return {frames_.data(), size_}; }

  std::array<Frame, 64> frames_{};
  size_t size_ = 0;
  bool is_cut_short_ = false;
};

uintptr_t stack_pointer_in(const ucontext_t& context) noexcept;

}  // namespace pgas::debug
