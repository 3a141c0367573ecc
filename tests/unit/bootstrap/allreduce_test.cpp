#include "bootstrap/allreduce.hpp"

#include <gtest/gtest.h>

#include <barrier>
#include <thread>

namespace pgas::test {
namespace {

// What a PE publishes can be read only after the next meeting, as under a launcher.
struct Launcher {
  explicit Launcher(int pes) : in_fence(pes), published(static_cast<size_t>(pes)) {}

  std::barrier<> in_fence;
  std::vector<std::pair<int, std::vector<std::byte>>> published;  // With the meetings before it.
};

class FakeBootstrap final : public Bootstrap {
 public:
  FakeBootstrap(Launcher& launcher, int pe) : launcher_(launcher), pe_(pe) {}

  int pe() const noexcept override { return pe_; }
  int n_pes() const noexcept override { return static_cast<int>(launcher_.published.size()); }
  std::vector<int> host_pes() const override { return {pe_}; }
  std::string host_of(int pe) const override { return std::to_string(pe); }
  void begin() override {}
  void finish() override {}
  ExitReason end_job(ExitReason reason) noexcept override { return reason; }
  bool broadcasts_exit() const noexcept override { return true; }

  void put(Key /*key*/, std::span<const std::byte> bytes) override {
    auto& entry = launcher_.published[static_cast<size_t>(pe_)];
    EXPECT_TRUE(entry.second.empty()) << "PE " << pe_ << " publishes twice";
    entry = {meetings, {bytes.begin(), bytes.end()}};
  }
  void fence() override {
    launcher_.in_fence.arrive_and_wait();
    ++meetings;
  }
  std::vector<std::byte> get(int pe, Key /*key*/) const override {
    ++lookups;
    const auto& [when, bytes] = launcher_.published[static_cast<size_t>(pe)];
    EXPECT_LT(when, meetings);
    return bytes;
  }

  int meetings = 0;
  mutable int lookups = 0;

 private:
  Launcher& launcher_;
  int pe_;
};

struct Sum {
  int value;
  void add(const Sum& other) { value += other.value; }
};

TEST(Tally, CountsEachPeOnceWithWorkThatGrowsOnlyWithTheLogarithm) {
  for (const auto& [pes, levels] : {std::pair{1, 0}, {2, 1}, {32, 1}, {33, 2}, {200, 2}}) {
    Launcher launcher(pes);
    std::vector<std::jthread> threads;
    threads.reserve(static_cast<size_t>(pes));
    for (int pe = 0; pe < pes; ++pe) {
      threads.emplace_back([&launcher, pe, n = pes, depth = levels] {
        FakeBootstrap bootstrap(launcher, pe);
        EXPECT_EQ(bootstrap_allreduce(bootstrap, Sum{pe + 1}).value, n * (n + 1) / 2);
        EXPECT_EQ(bootstrap.meetings, depth + 1);
        EXPECT_LE(bootstrap.lookups, pe % kAllreduceFanIn == 0 ? depth * kAllreduceFanIn + 1 : 1);
      });
    }
  }
}

}  // namespace
}  // namespace pgas::test
