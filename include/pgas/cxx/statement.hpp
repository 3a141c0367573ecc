// Has the debugging modes show the C calls that carry out one C++ call under that call's name.
#pragma once

#include <shmemx.h>

#include "runtime.hpp"

namespace pgas::detail {

// Statements nest, and the outermost gives the name. The modes find the program's line themselves.
class [[gnu::visibility("default")]] Statement {
 public:
  explicit Statement(const char* name) noexcept {
    if (runtime.debug_modes == 0 || current_ != nullptr) [[likely]]
      return;
    statement_ = {
        .name = name, .caller = nullptr, .awaited = nullptr, .awaited_pe = -1, .is_last = 0};
    is_outermost_ = true;
    shmemx_set_statement(current_ = &statement_);
  }
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  ~Statement() {
    if (is_outermost_) [[unlikely]]
      shmemx_set_statement(current_ = nullptr);
  }

 private:
  static inline constinit thread_local const shmemx_statement* current_ = nullptr;

  bool is_outermost_ = false;
  shmemx_statement statement_;
};

}  // namespace pgas::detail
