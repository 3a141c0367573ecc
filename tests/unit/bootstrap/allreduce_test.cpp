#include "bootstrap/allreduce.hpp"

#include <gtest/gtest.h>

#include <barrier>
#include <thread>

namespace pgas::test {
namespace {

// What a PE publishes can be read only after the next meeting, as under a launcher.
struct Launcher {
  explicit Launcher(int pes) : meeting(pes), published(static_cast<size_t>(pes)) {}

  std::barrier<> meeting;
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
  Ending end_job(Ending ending) noexcept override { return ending; }
  bool tells_pes_of_endings() const noexcept override { return true; }

  void publish(Topic /*topic*/, std::span<const std::byte> bytes) override {
    auto& entry = launcher_.published[static_cast<size_t>(pe_)];
    EXPECT_TRUE(entry.second.empty()) << "PE " << pe_ << " publishes twice";
    entry = {meetings, {bytes.begin(), bytes.end()}};
  }
  void meet() override {
    launcher_.meeting.arrive_and_wait();
    ++meetings;
  }
  std::vector<std::byte> look_up(int pe, Topic /*topic*/) const override {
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
        EXPECT_EQ(tally_over_job(bootstrap, Sum{pe + 1}).value, n * (n + 1) / 2);
        EXPECT_EQ(bootstrap.meetings, depth + 1);
        EXPECT_LE(bootstrap.lookups, pe % kTallyFanIn == 0 ? depth * kTallyFanIn + 1 : 1);
      });
    }
  }
}

}  // namespace
}  // namespace pgas::test
