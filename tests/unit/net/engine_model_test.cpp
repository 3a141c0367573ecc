// Random puts, gets, atomics, signals, bursts, fences and quiets through the real engine, over
// every kind of fake hardware, against a model of what each target's memory must hold.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <numeric>
#include <random>

#include "unit/fake_job.hpp"

namespace pgas::test {
namespace {

using enum LocalCompletion;
using Buffer = std::vector<std::byte>;

constexpr uint64_t kCases = 120;
constexpr int kSteps = 120;
constexpr int kThreads = 2;

// Each thread has these cells to itself on each PE. They lie on both sides of every threshold, and
// some straddle two regions.
constexpr std::array<size_t, 9> kCellBytes{8, 8, 8, 4, 4, 304, 2000, 9000, 70'000};
constexpr size_t kSliceBytes = 96 * kKiB;
constexpr size_t kStagingStart = 8 * kSliceBytes;

class Origin {
 public:
  Origin(FakeJob& job, FakePe& self, int thread, Context& context, uint64_t seed)
      : job_(job),
        router_(self.router()),
        context_(context),
        random_(seed),
        staging_(self.at<std::byte>(FakeJob::heap(kStagingStart + thread * kSliceBytes))) {
    for (int pe = 0; pe < router_.n_pes(); ++pe) {
      size_t offset = 0;
      for (const size_t bytes : kCellBytes) {
        cells_.push_back({pe, FakeJob::heap((self.pe() * kThreads + thread) * kSliceBytes + offset),
                          Buffer(bytes)});
        offset += bytes;
      }
    }
  }

  void run() {
    for (int step = 0; step < kSteps; ++step) {
      // Staying with one cell is what puts fences to the test.
      if (one_in(2)) latest_ = random_() % cells_.size();
      Cell& cell = cells_[latest_];
      const auto choice = random_() % 19;
      if (choice < 6) put(cell);
      if (choice >= 6 && choice < 9) get(cell);
      if (choice >= 9 && choice < 14 && cell.expected.size() <= 8) atomic(cell);
      if (choice == 14) quiet(one_in(2) ? std::optional(cell.pe) : std::nullopt);
      if (choice == 15) one_in(2) ? Router::begin_session(context_) : Router::end_session(context_);
      if (choice == 16) put_with_signal(cell);
      if (choice == 17) put_words(cell);
      if (choice == 18) get_words(cell);
    }
    quiet(std::nullopt);
  }

 private:
  struct Cell {
    enum class State : uint8_t { kClean, kFenced, kWritten, kBeingRead };

    int pe;
    Location where;
    Buffer expected;
    State state = State::kClean;
    std::deque<Buffer> sources{};                     // The engine's until a quiet.
    std::deque<std::pair<Buffer, Buffer>> results{};  // Found, and expected.
  };
  using State = Cell::State;

  bool one_in(unsigned times) { return random_() % times == 0; }
  Target target_of(const Cell& cell) { return {context_, cell.pe}; }

  void prepare_to_write(Cell& cell) {
    if (cell.state == State::kBeingRead) quiet(cell.pe);
    if (cell.state == State::kWritten) {
      router_.fence(context_);
      for (Cell& each : cells_) {
        if (each.state == State::kWritten) each.state = State::kFenced;
      }
    }
    cell.state = State::kWritten;
  }

  void put(Cell& cell) {
    prepare_to_write(cell);
    const size_t bytes = one_in(2) ? cell.expected.size() : 1 + random_() % cell.expected.size();
    Buffer& source = cell.sources.emplace_back(bytes, static_cast<std::byte>(random_()));
    for (size_t i = 0; i < bytes; i += 61) source[i] = static_cast<std::byte>(random_());
    std::ranges::copy(source, cell.expected.begin());
    if (one_in(2)) return router_.put(target_of(cell), cell.where, source.data(), bytes, kAtQuiet);

    std::byte* from = one_in(2) ? source.data() : std::ranges::copy(source, staging_).out - bytes;
    if (bytes % 8 == 0 && bytes <= 304) {
      router_.put(target_of(cell), cell.where, from, Strides{8, bytes / 8, 8, 8});
    } else {
      router_.put(target_of(cell), cell.where, from, bytes);
    }
    std::memset(from, 0xee, bytes);  // The buffer is ours again.
  }

  void get(Cell& cell) {
    if (cell.state == State::kFenced || cell.state == State::kWritten) quiet(cell.pe);
    const size_t bytes = cell.expected.size();
    if (one_in(2)) {
      cell.state = State::kBeingRead;
      Buffer& found = cell.results.emplace_back(Buffer(bytes), cell.expected).first;
      return router_.get(target_of(cell), found.data(), cell.where, bytes, kAtQuiet);
    }
    Buffer found(bytes);
    std::byte* to = one_in(2) ? found.data() : staging_;
    router_.get(target_of(cell), to, cell.where, bytes);
    EXPECT_TRUE(std::equal(to, to + bytes, cell.expected.begin())) << "a get of " << bytes;
  }

  // A PE's first cell takes the signal. Once that is seen, the data must be there.
  void put_with_signal(Cell& cell) {
    Cell& signal = cells_[static_cast<size_t>(cell.pe) * kCellBytes.size()];
    if (&signal == &cell) return;
    if (signal.state != State::kClean) quiet(cell.pe);
    prepare_to_write(cell);
    signal.state = State::kWritten;
    cell.expected =
        cell.sources.emplace_back(cell.expected.size(), static_cast<std::byte>(random_()));
    const Atomic operation = Atomic::of(one_in(2) ? AtomicOp::kAdd : AtomicOp::kSet, random_());
    operation.apply_to(signal.expected.data(), nullptr);
    router_.put_signal(target_of(cell), cell.where, cell.sources.back(),
                       one_in(2) ? kAtQuiet : kOnReturn, signal.where, operation);
    if (one_in(2)) return;
    FakePe& target = job_.pe(cell.pe);
    router_.waiter().poll_until([&] {
      return std::ranges::equal(bytes_of(load_acquire(target.at<uint64_t>(signal.where))),
                                signal.expected);
    });
    EXPECT_TRUE(holds_what_is_expected(cell))
        << "before a signal, a cell of " << cell.expected.size();
  }

  // Some words of the cell, from the last one down.
  std::vector<size_t> some_words(const Cell& cell) {
    std::vector<size_t> indices(std::min<size_t>(cell.expected.size() / 8, 1 + random_() % 60));
    std::iota(indices.rbegin(), indices.rend(), 0);
    return indices;
  }
  bool is_the_default_context() const { return &context_ == &router_.default_context(); }

  // A burst, or a scatter.
  void put_words(Cell& cell) {
    prepare_to_write(cell);
    const std::vector indices = some_words(cell);
    std::vector<uint64_t> words(indices.size());
    const bool scatters = is_the_default_context() && one_in(2);
    const Atomic how = Atomic::of(one_in(2) ? AtomicOp::kAdd : AtomicOp::kSet, uint64_t{0});
    for (size_t place = 0; place < indices.size(); ++place) {
      const Atomic update = Atomic::of(how.op, words[place] = random_());
      update.apply_to(&cell.expected[8 * indices[place]], nullptr);
      if (scatters) continue;
      const Location where = cell.where + 8 * indices[place];
      how.op == AtomicOp::kAdd ? router_.atomic(target_of(cell), where, update, nullptr)
                               : router_.put(target_of(cell), where, &words[place], 8);
    }
    if (!scatters || indices.empty()) return;
    const std::byte* source = std::as_bytes(std::span(words)).data();
    how.op == AtomicOp::kAdd
        ? router_.scatter(cell.pe, {cell.where, indices, 8}, source, how, nullptr)
        : router_.scatter(cell.pe, {cell.where, indices, 8}, source, nullptr);
  }

  // A burst, a gather, or a strided get that runs backwards.
  void get_words(Cell& cell) {
    if (cell.state == State::kFenced || cell.state == State::kWritten) quiet(cell.pe);
    const std::vector indices = some_words(cell);
    if (indices.empty()) return;
    auto& [found, expected] = cell.results.emplace_back(Buffer(8 * indices.size()), Buffer());
    for (const size_t index : indices)
      std::copy_n(&cell.expected[8 * index], 8, std::back_inserter(expected));
    cell.state = State::kBeingRead;
    if (one_in(2)) {
      for (size_t place = 0; place < indices.size(); ++place) {
        router_.get(target_of(cell), &found[8 * place], cell.where + 8 * indices[place], 8,
                    kAtQuiet);
      }
      return;
    }
    const Section::Dimension backwards{indices.size(), 8, -8};
    is_the_default_context() && one_in(2)
        ? router_.gather(cell.pe, found.data(), {cell.where, indices, 8}, nullptr)
        : router_.get(target_of(cell), found.data(), cell.where, Section(8, &backwards, 1));
    EXPECT_TRUE(found == expected) << "a gather of " << indices.size();
  }

  bool holds_what_is_expected(const Cell& cell) {
    return std::ranges::equal(
        cell.expected, std::span(job_.pe(cell.pe).at<std::byte>(cell.where), cell.expected.size()));
  }

  void atomic(Cell& cell) {
    prepare_to_write(cell);
    const auto bytes = static_cast<uint8_t>(cell.expected.size());
    const auto op = static_cast<AtomicOp>(random_() % 8);
    Atomic operation{op, bytes, false, random_(), 0};
    if (one_in(2)) std::memcpy(&operation.expected, cell.expected.data(), bytes);
    const Buffer old = cell.expected;
    operation.apply_to(cell.expected.data(), nullptr);
    if (op == AtomicOp::kSet || (op >= AtomicOp::kAdd && one_in(2))) {
      return router_.atomic(target_of(cell), cell.where, operation, nullptr);
    }
    Buffer& found = cell.results.emplace_back(Buffer(bytes), old).first;
    const bool waits = one_in(2);
    router_.atomic(target_of(cell), cell.where, operation, found.data(),
                   waits ? kOnReturn : kAtQuiet);
    EXPECT_TRUE(!waits || found == old) << "a blocking atomic";
  }

  void quiet(std::optional<int> pe) {
    router_.quiet({&context_, pe ? std::span(&*pe, 1) : std::span<int>()});
    for (Cell& cell : cells_) {
      if (pe.value_or(cell.pe) != cell.pe || cell.state == State::kClean) continue;
      EXPECT_TRUE(holds_what_is_expected(cell))
          << "a cell of " << cell.expected.size() << " on PE " << cell.pe;
      for (const auto& [found, expected] : cell.results) EXPECT_TRUE(found == expected);
      cell.results.clear();
      cell.sources.clear();
      cell.state = State::kClean;
    }
  }

  FakeJob& job_;
  Router& router_;
  Context& context_;
  std::mt19937_64 random_;
  std::byte* staging_;  // In symmetric memory.
  std::deque<Cell> cells_;
  size_t latest_ = 0;
};

TEST(Engine, KeepsEveryTargetAsTheModelSays) {
  std::map<std::string_view, size_t> paths;
  const uint64_t first_seed = static_cast<uint64_t>(GTEST_FLAG_GET(random_seed)) * kCases;
  for (uint64_t seed = first_seed; seed < first_seed + kCases; ++seed) {
    const int pes = 2 + static_cast<int>(seed % 3);
    const int threads = 1 + static_cast<int>(seed / 3 % kThreads);
    JobShape shape{.pes = pes,
                   .pes_per_node = pes == 4 ? 2 : 1,
                   .seed = seed,
                   .workers = seed % 5 == 0 ? 2 : 1};
    shape.tuning.route_from = seed % 2;
    // A PE's two connections leave a peer to relay to, which with three may earn one of its own.
    if (pes == 4) shape.tuning.max_connections = 2 + seed / 6 % 3;
    if (seed % 7 == 0) shape.tuning.pack_pool_bytes = 4 * kKiB;  // A buffer or two.
    FakeJob job(shape);
    job.run([&](FakePe& self) {
      Context own;
      self.router().open(own);
      const auto run = [&](int thread) {
        const bool shares = thread == 0 || seed % 4 == 0;
        Origin(job, self, thread, shares ? self.router().default_context() : own,
               seed * 64 + static_cast<uint64_t>(self.pe() * kThreads + thread))
            .run();
      };
      std::jthread second;
      if (threads > 1) second = std::jthread(run, 1);
      run(0);
    });
    ASSERT_FALSE(HasFailure()) << "with seed " << seed;

    const FakeNetwork::Counts counts = job.network().counts();
    paths["retries"] += counts.retries;
    paths["overtakings"] += counts.overtakings;
    paths["writes"] += counts.writes;
    paths["inline writes"] += counts.inline_writes;
    paths["reads"] += counts.reads;
    paths["adapter atomics"] += counts.atomics;
    paths["messages"] += counts.messages;
    paths["relayed messages"] += job.pe(0).counters.relayed.get();
    paths["packs"] += job.pe(0).counters.packs.get();
  }
  for (const auto& [name, count] : paths) EXPECT_GT(count, 0U) << name;
}

}  // namespace
}  // namespace pgas::test
