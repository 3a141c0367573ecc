#include "am/gate.hpp"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace pgas::am {
namespace {

bool membarrier(int command) noexcept { return syscall(SYS_membarrier, command, 0) == 0; }

}  // namespace

bool Gate::can_be_biased() noexcept {
  return membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
}

void Gate::admit_threads() noexcept {
  const std::lock_guard no_borrower(mutex_);
  threaded_ = true;
}

// Dekker's protocol, in which the membarrier stands for the owner's fence as well as ours.
Gate::Borrowing::Borrowing(Gate& borrowed) noexcept : gate(borrowed) {
  if (gate.threaded()) return;
  gate.borrowed_ = true;
  granted = membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) && !gate.owner_inside_;
}

void Gate::await_borrower() { const std::lock_guard returned(mutex_); }

}  // namespace pgas::am
