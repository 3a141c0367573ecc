#include "core/progress/biased_mutex.hpp"

#include <gtest/gtest.h>

#include <chrono>
#include <thread>

namespace pgas::test {
namespace {

bool is_biased_to_this_thread(BiasedMutex& mutex) {
  const bool biased = mutex.try_lock_biased();
  if (biased) mutex.unlock_biased();
  return biased;
}

void use(BiasedMutex& mutex) { const std::lock_guard lock(mutex); }

TEST(BiasedMutex, GoesBackToItsOwnerRightAfterAGuest) {
  BiasedMutex mutex;
  use(mutex);
  EXPECT_TRUE(is_biased_to_this_thread(mutex));
  std::jthread([&] {
    EXPECT_FALSE(is_biased_to_this_thread(mutex));
    mutex.lock_as_guest();
    mutex.unlock();
  }).join();
  EXPECT_FALSE(is_biased_to_this_thread(mutex));
  use(mutex);
  EXPECT_TRUE(is_biased_to_this_thread(mutex));
}

TEST(BiasedMutex, StaysUnbiasedWhileTwoThreadsTakeTurns) {
  BiasedMutex mutex;
  use(mutex);
  std::jthread([&] { use(mutex); }).join();
  use(mutex);
  EXPECT_FALSE(is_biased_to_this_thread(mutex));
  for (int i = 0; i < 1000; ++i) use(mutex);
  EXPECT_TRUE(is_biased_to_this_thread(mutex));
}

TEST(BiasedMutex, RefusesOthersWhileItsOwnerIsInside) {
  BiasedMutex mutex;
  use(mutex);
  const std::lock_guard lock(mutex);
  std::jthread([&] {
    EXPECT_FALSE(mutex.try_lock_as_guest());
    EXPECT_FALSE(mutex.try_lock());
  }).join();
}

TEST(BiasedMutex, KeepsAGuestWaitingWhileItsOwnerIsInside) {
  BiasedMutex mutex;
  use(mutex);
  bool owner_has_finished = false;
  std::jthread guest;
  const std::lock_guard lock(mutex);
  guest = std::jthread([&] {
    mutex.lock_as_guest();
    EXPECT_TRUE(owner_has_finished);
    mutex.unlock();
  });
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  owner_has_finished = true;
}

// The guest is outside for far less time than a sleeping thread takes to wake.
TEST(BiasedMutex, LetsNoBusyGuestKeepItsOwnerOut) {
  constexpr int kMostTurns = 2000;
  BiasedMutex mutex;
  use(mutex);
  std::atomic<int> turns = 0;
  const std::jthread guest([&](const std::stop_token& stop) {
    while (!stop.stop_requested() && turns < kMostTurns) {
      mutex.lock_as_guest();
      ++turns;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      mutex.unlock();
    }
  });
  for (int round = 0; round < 50 && turns < kMostTurns; ++round) {
    for (const int before = turns; turns == before && before < kMostTurns;)
      std::this_thread::yield();
    use(mutex);
  }
  EXPECT_LT(turns, kMostTurns);
}

// Each handover finds the owner in a tight loop, and so in any state.
TEST(BiasedMutex, LosesNoUpdateInAHandover) {
  constexpr uint64_t kHandovers = 20'000;
  BiasedMutex mutex;
  use(mutex);
  volatile uint64_t total = 0;
  std::atomic<bool> finished = false;
  std::jthread guest([&] {
    for (uint64_t i = 0; i < kHandovers; ++i) {
      mutex.lock_as_guest();
      total = total + 1;
      mutex.unlock();
      // Leaves the owner time to take the bias back.
      for (int look = 0; look < 300 && !finished.load(std::memory_order_relaxed);) ++look;
    }
    finished = true;
  });
  uint64_t own = 0;
  for (; !finished; ++own) {
    const std::lock_guard lock(mutex);
    total = total + 1;
  }
  guest.join();
  EXPECT_EQ(uint64_t{total}, own + kHandovers);
}

}  // namespace
}  // namespace pgas::test
