#include "core/progress/biased_mutex.hpp"

#include <linux/membarrier.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>

#include "core/progress/spin.hpp"

namespace pgas {
namespace {

// A membarrier costs about as much as this many uses of an ordinary mutex. So threads that take
// turns lose at most a factor of two.
constexpr int kLocksToEarnTheBias = 256;

// About as long as a holder takes to send a message. Whoever yields or sleeps on a busy core may
// not get it back for a time slice.
constexpr int kSpins = 1000;

bool membarrier(int command) noexcept { return syscall(SYS_membarrier, command, 0) == 0; }

// Registering takes milliseconds once the process has several threads, so it is done at load time.
const bool has_membarrier = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);

}  // namespace

// Dekker's protocol, in which the membarrier stands for the owner's fence as well as ours. After
// it, either we see that the owner is inside, or the owner sees that the bias is gone.
void BiasedMutex::revoke_bias() noexcept {
  if (!biased_.load(std::memory_order_relaxed)) return;
  biased_.store(false);
  if (!membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) std::abort();
}

// A std::mutex is not handed to its waiter, so a guest that came straight back would keep it.
void BiasedMutex::lock_as_guest() {
  const auto is_our_turn = [this, ahead = waits_begun_.load()] { return waits_ended_ >= ahead; };
  // A guest that has woken on the owner's core has preempted it, and would spin in vain.
  const int spins = sched_getcpu() == owner_cpu_.load(std::memory_order_relaxed) ? 0 : kSpins;
  while (!spin_until(is_our_turn, spins)) sched_yield();
  lock_mutex(spins);
  enter(spins);
}

void BiasedMutex::expect_guests() noexcept { locks_until_bias_ = kLocksToEarnTheBias; }

void BiasedMutex::lock_mutex(int spins) {
  if (!spin_until([this] { return mutex_.try_lock(); }, spins)) mutex_.lock();
}

bool BiasedMutex::try_lock_as_guest() {
  if (!mutex_.try_lock()) return false;
  revoke_bias();
  return enter_or_unlock();
}

void BiasedMutex::lock_unbiased() {
  if (!mutex_.try_lock()) {
    ++waits_begun_;
    lock_mutex(kSpins);
    ++waits_ended_;
  }
  enter(kSpins);
  if (owner_.load(std::memory_order_relaxed) == nullptr) owner_ = this_thread();
  count_towards_bias();
}

bool BiasedMutex::try_lock_unbiased() {
  if (!mutex_.try_lock()) return false;
  revoke_bias();
  // Also if it fails: otherwise each try of a second thread would cost another membarrier.
  count_towards_bias();
  return enter_or_unlock();
}

// With `mutex_` held.
void BiasedMutex::enter(int spins) noexcept {
  revoke_bias();
  const auto has_left = [this] { return !owner_inside_.load(std::memory_order_acquire); };
  while (!spin_until(has_left, spins)) sched_yield();
  holds_mutex_ = true;
}

// With `mutex_` held and the bias revoked. The owner may still be inside from before.
bool BiasedMutex::enter_or_unlock() noexcept {
  if (owner_inside_.load(std::memory_order_acquire)) {
    mutex_.unlock();
    return false;
  }
  holds_mutex_ = true;
  return true;
}

void BiasedMutex::count_towards_bias() noexcept {
  const void* owner = owner_.load(std::memory_order_relaxed);
  if (owner == nullptr) return;
  if (owner != this_thread()) {
    locks_until_bias_ = kLocksToEarnTheBias;
  } else if (locks_until_bias_ > 0) {
    --locks_until_bias_;
  } else {
    owner_cpu_.store(sched_getcpu(), std::memory_order_relaxed);
    biased_.store(has_membarrier, std::memory_order_relaxed);
  }
}

}  // namespace pgas
