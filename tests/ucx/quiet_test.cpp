// What a quiet waits for and what it sends, between two nodes over TCP on one machine.
#include <gtest/gtest.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <functional>
#include <string>
#include <thread>

#include "support/job.h"

namespace pgas::test {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

constexpr int kTarget = 1;

// On the busiest socket, as the others may still be shaking hands.
uint64_t bytes_sent() {
  uint64_t most = 0;
  for (const auto& descriptor : fs::directory_iterator("/proc/self/fd")) {
    tcp_info info{};
    socklen_t size = sizeof info;
    if (getsockopt(std::stoi(descriptor.path().filename()), IPPROTO_TCP, TCP_INFO, &info, &size) ==
        0) {
      most = std::max<uint64_t>(most, info.tcpi_bytes_sent - info.tcpi_bytes_retrans);
    }
  }
  return most;
}

class Quiet : public testing::Test {
 protected:
  Quiet() {
    const Symmetric<pid_t> pid(Memory::kHeap, 1, getpid());
    target_ = shmem_g(pid.data(), kTarget);
    for (int i = 0; i < 100; ++i) shmem_barrier_all();  // This makes one socket the busiest.
  }

  // In a barrier the target would ask whether PE 0 has finalized, and the answers would be counted.
  ~Quiet() override {
    if (shmem_my_pe() != kTarget) shmem_int_atomic_set(done_.data(), 1, kTarget);
    if (shmem_my_pe() == kTarget) shmem_int_wait_until(done_.data(), SHMEM_CMP_EQ, 1);
  }

  // The target is stopped meanwhile, so no answer can come before the quiet.
  uint64_t bytes_of_quiet_after(const std::function<void()>& operations) const {
    stop(target_);
    operations();
    const uint64_t before = bytes_sent();
    std::atomic<bool> continued = false;
    const std::jthread waker([&] {
      std::this_thread::sleep_for(50ms);
      continued = true;
      kill(target_, SIGCONT);
    });
    shmem_quiet();
    EXPECT_TRUE(continued) << "the quiet did not wait for its target";
    return bytes_sent() - before;
  }

  Symmetric<long> word_{Memory::kHeap, 1, 7};
  std::function<void()> put_ = [this] { shmem_long_p(word_.data(), 1, kTarget); };
  std::function<void()> add_ = [this] { shmem_long_atomic_add(word_.data(), 1, kTarget); };

 private:
  Symmetric<int> done_{Memory::kHeap, 1, 0};
  pid_t target_ = 0;
};

TEST_F(Quiet, SendsNothingOnceEachUpdateHasHadItsOwn) {
  if (shmem_my_pe() == kTarget) return;
  bytes_of_quiet_after(put_);
  EXPECT_EQ(bytes_of_quiet_after(put_), 0U);
  EXPECT_EQ(bytes_of_quiet_after(add_), 0U);
  EXPECT_EQ(shmem_long_g(word_.data(), kTarget), 2);
}

TEST_F(Quiet, StillAsksAboutWhatFollowsAnAnsweredUpdate) {
  if (shmem_my_pe() == kTarget) return;
  bytes_of_quiet_after(put_);
  EXPECT_GT(bytes_of_quiet_after([&] {
              put_();
              add_();
            }),
            0U);
  EXPECT_GT(bytes_of_quiet_after(add_), 0U);
  EXPECT_EQ(shmem_long_g(word_.data(), kTarget), 3);
}

TEST_F(Quiet, SendsNothingAfterAGet) {
  if (shmem_my_pe() == kTarget) return;
  long found = 0;
  EXPECT_EQ(bytes_of_quiet_after([&] { shmem_long_get_nbi(&found, word_.data(), 1, kTarget); }),
            0U);
  EXPECT_EQ(found, 7);
}

}  // namespace
}  // namespace pgas::test
