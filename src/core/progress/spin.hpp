#pragma once

namespace pgas {

// One round of a loop that waits for another core.
inline void relax() noexcept {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// Returns whether `ready` came true within so many rounds.
bool spin_until(auto ready, int rounds) {
  for (; !ready(); --rounds) {
    if (rounds == 0) return false;
    relax();
  }
  return true;
}

}  // namespace pgas
