#include "core/progress/wake_word.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <ctime>

namespace pgas {

void WakeWord::sleep(Ticket ticket, std::chrono::nanoseconds timeout) noexcept {
  const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(timeout);
  const timespec limit{seconds.count(), (timeout - seconds).count()};
  syscall(SYS_futex, &word_, FUTEX_WAIT, ticket, &limit);
}

void WakeWord::wake_sleepers() noexcept {
  // Adding one clears kArmed and voids every ticket. If the CAS fails, another waker has done so
  // and makes the futex call.
  uint32_t armed = word_.load() | kArmed;
  if (word_.compare_exchange_strong(armed, armed + 1)) {
    syscall(SYS_futex, &word_, FUTEX_WAKE, INT_MAX);
  }
}

}  // namespace pgas
