#include "oshcheck/traffic.hpp"

#include <algorithm>
#include <ctime>
#include <vector>

#include "core/bytes.hpp"

namespace pgas::oshcheck {
namespace {

constexpr size_t kBufferOfANode = 32 * kMiB;
constexpr size_t kSmallestBuffer = 1 * kMiB;
constexpr size_t kLargestBuffer = 8 * kMiB;

constexpr int kUpdatesInABatch = 32;
constexpr size_t kMostRoundTrips = 10000;
constexpr int kBandwidthTrials = 3;

// These are symmetric.
uint64_t flag;
uint64_t signal_word;
uint64_t long_counter;
uint32_t short_counter;

// NTP does not slew this clock.
double now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_RAW, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

// The data of one transfer. It differs from that of any other, and from word to word.
class Pattern {
 public:
  Pattern(int sender, uint64_t stamp) noexcept
      : first_(((stamp << 32) + static_cast<uint64_t>(sender)) * 0xBF58476D1CE4E5B9) {}

  void fill(std::span<uint64_t> words) const noexcept {
    for (size_t index = 0; index < words.size(); ++index) words[index] = at(index);
  }

  // It starts at the end, which is the last to arrive.
  bool is_in(std::span<const uint64_t> words) const noexcept {
    for (size_t index = words.size(); index-- > 0;) {
      if (words[index] != at(index)) return false;
    }
    return true;
  }

 private:
  uint64_t at(size_t index) const noexcept { return first_ + index * 0x9E3779B97F4A7C15; }

  uint64_t first_;
};

// Adds 4 to the long counter of `pe`, and 1 to its short one. Returns whether the values that it
// fetched have grown as they must.
bool update_counters(int pe) {
  const uint64_t first = shmem_uint64_atomic_fetch_inc(&long_counter, pe);
  uint64_t expected = first + 1;
  for (;;) {
    const uint64_t found =
        shmem_uint64_atomic_compare_swap(&long_counter, expected, expected + 1, pe);
    if (found < expected) return false;
    if (std::exchange(expected, found) == found) break;
  }
  shmem_uint64_atomic_add(&long_counter, 2, pe);
  shmem_uint32_atomic_inc(&short_counter, pe);
  return true;
}

}  // namespace

Traffic::Traffic(const Ring& ring, Watchdog& watchdog, double seconds)
    : ring_(ring),
      watchdog_(watchdog),
      seconds_(seconds),
      words_(std::clamp(kBufferOfANode / static_cast<size_t>(ring.largest_node), kSmallestBuffer,
                        kLargestBuffer) /
             sizeof(uint64_t)),
      block_(static_cast<uint64_t*>(shmem_calloc(2 * words_, sizeof(uint64_t)))) {}

// No PE starts a batch before all have finished the last.
void Traffic::repeat(const auto& batch) const {
  const double end = now() + seconds_;
  do {
    batch();
  } while (reduced(SHMEM_TEAM_WORLD, now() < end ? 1 : 0, std::ranges::min) == 1);
}

// The puts do not block, as a blocking one may wait for its data to land, and so hide a fault.
Tally Traffic::check_order(Announcement announcement) {
  const bool by_signal = announcement == Announcement::kSignal;
  Tally tally{.from_node = ring_.previous.node};
  repeat([&] {
    std::vector<std::pair<Pattern, std::span<const uint64_t>>> suspects;
    for (size_t start = 0, words = 1; start + words <= kSmallestBuffer / sizeof(uint64_t);
         start += std::exchange(words, 4 * words)) {
      const std::span source = outbox().subspan(start, words);
      const std::span dest = inbox().subspan(start, words);
      Pattern(shmem_my_pe(), ++stamp_).fill(source);
      watchdog_.await(ring_.next.name, [&] {
        if (by_signal) {
          return shmem_putmem_signal_nbi(dest.data(), source.data(), source.size_bytes(),
                                         &signal_word, stamp_, SHMEM_SIGNAL_SET, ring_.next.pe);
        }
        shmem_putmem_nbi(dest.data(), source.data(), source.size_bytes(), ring_.next.pe);
        shmem_fence();
        shmem_uint64_p(&flag, stamp_, ring_.next.pe);
      });
      watchdog_.await(ring_.previous.name, [&] {
        shmem_uint64_wait_until(by_signal ? &signal_word : &flag, SHMEM_CMP_GE, stamp_);
      });
      const Pattern expected(ring_.previous.pe, stamp_);
      if (!expected.is_in(dest)) suspects.emplace_back(expected, dest);
      ++tally.tried;
      shmem_fence();  // Or the next announcement might pass this one.
    }
    watchdog_.await(ring_.next.name, shmem_quiet);
    shmem_barrier_all();
    for (const auto& [expected, dest] : suspects)
      ++(expected.is_in(dest) ? tally.late : tally.wrong);
  });
  return tally;
}

// Each counter is updated at once through the network, by a neighbour on its node, and by its
// owner.
Tally Traffic::check_atomics() {
  const int neighbour = shmem_team_translate_pe(
      SHMEM_TEAM_SHARED, (ring_.node_rank + 1) % shmem_team_n_pes(SHMEM_TEAM_SHARED),
      SHMEM_TEAM_WORLD);
  const int self = shmem_my_pe();
  Tally tally{.from_node = ring_.previous.node};
  repeat([&] {
    bool in_order = true;
    for (int update = 0; update < kUpdatesInABatch; ++update) {
      watchdog_.await(ring_.next.name, [&] { in_order &= update_counters(ring_.next.pe); });
      in_order &= update_counters(neighbour);
      in_order &= update_counters(self);
    }
    watchdog_.await(ring_.next.name, shmem_quiet);
    shmem_barrier_all();
    constexpr uint64_t kUpdates = uint64_t{3} * kUpdatesInABatch;
    const uint64_t long_sum = shmem_uint64_atomic_swap(&long_counter, 0, self);
    const uint32_t short_sum = shmem_uint32_atomic_swap(&short_counter, 0, self);
    ++tally.tried;
    tally.wrong += in_order && long_sum == 4 * kUpdates && short_sum == kUpdates ? 0 : 1;
  });
  return tally;
}

// From and to private memory, which an adapter has to register or copy, and off the start of a
// page.
Tally Traffic::check_large_transfers() {
  std::vector<uint64_t> own(words_ - 1);
  const size_t bytes = std::span(own).size_bytes();
  const std::span dest = inbox().subspan(1);
  const std::span source = outbox().subspan(1);
  Tally tally{.from_node = ring_.previous.node};
  // Both come from the previous PE, so that the tally is of one link.
  const auto verify = [&](std::span<const uint64_t> words, uint64_t stamp) {
    ++tally.tried;
    tally.wrong += Pattern(ring_.previous.pe, stamp).is_in(words) ? 0 : 1;
  };
  repeat([&] {
    const uint64_t put = ++stamp_;
    const uint64_t got = ++stamp_;
    Pattern(shmem_my_pe(), put).fill(own);
    Pattern(shmem_my_pe(), got).fill(source);
    watchdog_.await(ring_.next.name, [&] {
      shmem_putmem(dest.data(), own.data(), bytes, ring_.next.pe);
      shmem_quiet();
    });
    shmem_barrier_all();
    verify(dest, put);
    watchdog_.await(ring_.previous.name,
                    [&] { shmem_getmem(own.data(), source.data(), bytes, ring_.previous.pe); });
    verify(own, got);
  });
  return tally;
}

Speed Traffic::measure() {
  const double round_trip = ring_.node_rank == 0 ? round_trip_seconds() : 0;
  double best = 0;
  for (int trial = 0; trial < kBandwidthTrials; ++trial) {
    shmem_barrier_all();
    // All nodes send as many streams, or their figures could not be compared.
    const double own = ring_.node_rank < ring_.smallest_node ? bytes_per_second() : 0;
    best = std::max(best, reduced(SHMEM_TEAM_SHARED, own));
  }
  shmem_barrier_all();
  return {round_trip, best};
}

// The median, which a few interrupts do not move.
double Traffic::round_trip_seconds() {
  std::vector<double> times;
  watchdog_.await(ring_.next.name, [&] {
    const double end = now() + seconds_;
    for (double start = now(); times.empty() || (start < end && times.size() < kMostRoundTrips);) {
      uint64_t word = 0;
      shmem_getmem(&word, outbox().data(), sizeof word, ring_.next.pe);
      const double before = std::exchange(start, now());
      times.push_back(start - before);
    }
  });
  const auto middle = times.begin() + std::ssize(times) / 2;
  std::ranges::nth_element(times, middle);
  return *middle;
}

double Traffic::bytes_per_second() {
  const double start = now();
  double elapsed = 0;
  size_t bytes = 0;
  watchdog_.await(ring_.next.name, [&] {
    do {
      shmem_putmem_nbi(inbox().data(), outbox().data(), outbox().size_bytes(), ring_.next.pe);
      shmem_quiet();
      bytes += outbox().size_bytes();
      elapsed = now() - start;
    } while (elapsed < seconds_ / kBandwidthTrials);
  });
  return static_cast<double>(bytes) / elapsed;
}

}  // namespace pgas::oshcheck
