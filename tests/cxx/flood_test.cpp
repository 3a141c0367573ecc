// A flood of updates to one PE takes bounded memory at both ends, whatever that PE is doing.
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <chrono>
#include <pgas/pgas.hpp>
#include <thread>

namespace pgas::test {
namespace {

using namespace std::chrono_literals;

// Each flood has several times as many bytes as a PE may grow by.
constexpr long kUpdates = 8'000'000;
constexpr long kMostGrowthInKib = 20 << 10;

long peak_kib() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

void expect_bounded(const std::function<void()>& on_the_sender,
                    const std::function<void()>& on_pe_0) {
  static const long before = peak_kib();
  my_pe() == 0 ? on_pe_0() : on_the_sender();
  quiesce();
  EXPECT_LT(peak_kib() - before, kMostGrowthInKib);
}

void doze() { std::this_thread::sleep_for(500ms); }

// A refused send makes a PE take messages out of its mailboxes, and run none.
void take_messages_and_run_none(pgas_channel full, int id) {
  const std::vector<char> filler(8000);
  for (const auto end = std::chrono::steady_clock::now() + 500ms;
       std::chrono::steady_clock::now() < end;) {
    pgas_am_try_send(full, 0, id, nullptr, 0, filler.data(), filler.size());
  }
}

long key_of_pe_0(const auto& container) {
  long key = 0;
  while (container.owner(key) != 0) ++key;
  return key;
}

void add(long& sum, long more) { sum += more; }

class Flood : public testing::Test {
 protected:
  void send_all() {
    for (long step = 0; step < kUpdates; ++step) sums_.update(key_, add, 1L);
  }
  void TearDown() override { EXPECT_EQ(sums_.find(key_).get(), kUpdates * (n_pes() - 1)); }

  map<long, long> sums_;
  const long key_ = key_of_pe_0(sums_);
};

TEST_F(Flood, OfAPeThatComputes) {
  expect_bounded([&] { send_all(); }, doze);
}

TEST_F(Flood, FromAPeWhoseWaitsSendItsBatches) {
  expect_bounded(
      [&] {
        for (long step = 0; step < kUpdates; ++step) {
          sums_.update(key_, add, 1L);
          if (step % 200 == 0) progress();
        }
      },
      doze);
}

TEST_F(Flood, OfLargeValues) {
  const auto add_length = [](long& sum, const std::string& text) { sum += std::ssize(text) / 25; };
  expect_bounded(
      [&] {
        const std::string text(25 * kUpdates / 200, 'x');
        for (int step = 0; step < 200; ++step) sums_.update(key_, add_length, text);
      },
      doze);
}

TEST_F(Flood, OfAPeThatRunsNoFunctions) {
  pgas_channel channel = nullptr;
  int id = 0;
  pgas_channel_open(SHMEM_TEAM_WORLD, PGAS_CHANNEL_EXPLICIT, &channel);
  pgas_am_register(
      channel, [](const pgas_message*, void*) {}, nullptr, nullptr, &id);
  expect_bounded([&] { send_all(); }, [&] { take_messages_and_run_none(channel, id); });
  pgas_channel_close(&channel);
}

TEST_F(Flood, OfTheEntryThatALoopIsOn) {
  sums_.insert(key_, 0);
  quiesce();
  const auto entry = sums_.local().begin();
  shmem_sync_all();
  expect_bounded([&] { send_all(); },
                 [&] {
                   for (long step = 0; step < 2 * kUpdates; ++step) sums_.erase(-1 - step % 2);
                   EXPECT_EQ(entry->first, key_);
                 });
}

TEST(ArrayFlood, OfAPeThatComputes) {
  array<long> sums(n_pes());
  expect_bounded(
      [&] {
        for (long step = 0; step < kUpdates; ++step) sums[0] += 1;
      },
      doze);
  EXPECT_EQ(sums.reduce(), kUpdates * (n_pes() - 1));
}

}  // namespace
}  // namespace pgas::test
