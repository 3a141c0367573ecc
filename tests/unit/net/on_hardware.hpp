// What the tests of the engine share.
#pragma once

#include <gtest/gtest.h>

#include "unit/fake_job.hpp"

namespace pgas::test {

inline constexpr Location kWord = FakeJob::heap(0);
inline constexpr Location kData = FakeJob::heap(4 * kKiB);
inline constexpr uint64_t kOne = 1;

// It makes no call of the library. FakeJob::run() limits the time.
inline void await(const std::function<bool()>& ready) {
  while (!ready()) std::this_thread::sleep_for(std::chrono::microseconds(100));
}

inline void on_pe_0(FakeJob& job, const std::function<void(Router&)>& body) {
  job.run([&](FakePe& self) {
    if (self.pe() == 0) body(self.router());
  });
}

inline uint64_t word_of(FakeJob& job, int pe, Location where = kWord) {
  return load_acquire(job.pe(pe).at<uint64_t>(where));
}

class OnHardware : public testing::TestWithParam<Hardware (*)()> {
 protected:
  static JobShape apart(int pes) {
    return {.pes = pes, .pes_per_node = 1, .hardware = GetParam()()};
  }
};

inline auto real_hardware() {
  return testing::Values(Hardware::like_verbs, Hardware::like_verbs_with_nic_atomics,
                         Hardware::like_verbs_that_reorders, Hardware::like_ucx_over_tcp,
                         Hardware::like_ucx_with_rdma);
}

}  // namespace pgas::test
