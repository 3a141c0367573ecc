// Runs the collectives on thousands of PEs, which are threads, over a network that only counts.
// It prints what the busiest PE did, and fails if a result is wrong or a count passes its bound.
//
//   simulation PES...
#include <fmt/core.h>
#include <malloc.h>

#include <atomic>
#include <bit>
#include <deque>
#include <thread>

#include "coll/movement.hpp"
#include "coll/reduce.hpp"
#include "core/config/values.hpp"
#include "unit/coll/counting_network.hpp"
#include "unit/fake_job.hpp"

namespace pgas::test {
namespace {

constexpr Location kSource = FakeJob::heap(0);
constexpr Location kDest = FakeJob::heap(FakeJob::kHeapBytes / 2);
constexpr size_t kWord = sizeof(uint64_t);
constexpr size_t kLarge = 256 * kKiB;

struct Collective {
  const char* name;
  size_t posts_per_doubling;  // A round has one post from each PE at most.
  size_t large_bytes;         // Of which no PE may move more than two times over.
  // Returns whether the result is right. Each PE's source starts with its number plus one.
  bool (*run)(FakePe& self, uint64_t pes);
};

uint64_t result(const FakePe& self, size_t index = 0) { return self.at<uint64_t>(kDest)[index]; }

template <size_t Bytes, coll::Span Over>
bool sum(FakePe& self, uint64_t pes) {
  coll::reduce(self.world(), kDest, kSource, Bytes / kWord, coll::kKernel<coll::Sum, uint64_t>,
               Over);
  const uint64_t last = Over == coll::Span::kAll ? pes : self.pe() + 1;
  return result(self) == last * (last + 1) / 2;
}

template <size_t Bytes>
bool broadcast(FakePe& self, uint64_t /*pes*/) {
  coll::broadcast(self.world(), kDest, kSource, Bytes, 1);
  return result(self) == 2;
}

bool barrier(FakePe& self, uint64_t /*pes*/) {
  self.world().barrier();
  return true;
}

bool collect(FakePe& self, uint64_t pes) {
  coll::allgather(self.world(), kDest, kSource, kWord);
  return result(self) == 1 && result(self, pes - 1) == pes;
}

constexpr std::array kCollectives{
    Collective{"barrier", 1, 0, barrier},
    Collective{"reduce 8", 1, 0, sum<kWord, coll::Span::kAll>},
    Collective{"scan 8", 1, 0, sum<kWord, coll::Span::kUpToSelf>},
    Collective{"broadcast 8", 1, 0, broadcast<kWord>},
    Collective{"fcollect 8", 2, 0, collect},
    Collective{"reduce 256k", 3, kLarge, sum<kLarge, coll::Span::kAll>},
    Collective{"broadcast 256k", 4, kLarge, broadcast<kLarge>},
};

// Every PE is a node of its own, which is the worst case.
class Simulation {
 public:
  explicit Simulation(int pes) : placement_(Placement::repeating({0, 1, 1}, pes)) {
    for (int pe = 0; pe < pes; ++pe) memories_.push_back(FakePe::make_memory());
    const size_t before = mallinfo2().uordblks;
    for (int pe = 0; pe < pes; ++pe) {
      pes_.emplace_back(pe, placement_, memories_, [&](const AddressMap& own, Waiter&) -> Network& {
        return ports_.emplace_back(maps_, own);
      });
    }
    state_bytes_ = (mallinfo2().uordblks - before) / pes_.size();
  }

  // Prints a row of the table, and returns whether all is well.
  bool run() {
    std::vector<std::array<CountingPort::Counts, kCollectives.size()>> counts(pes_.size());
    std::atomic<bool> well = true;
    run_each_pe([&](size_t pe) {
      *pes_[pe].at<uint64_t>(kSource) = pe + 1;
      for (size_t i = 0; i < kCollectives.size(); ++i) {
        if (!kCollectives[i].run(pes_[pe], pes_.size())) well = false;
        counts[pe][i] = ports_[pe].take_counts();
      }
    });

    const size_t doublings = std::bit_width(pes_.size() - 1);
    fmt::print("| {} ", pes_.size());
    for (size_t i = 0; const Collective& collective : kCollectives) {
      size_t posts = 0;
      size_t bytes = 0;
      for (const auto& each : counts) {
        posts = std::max(posts, each[i].posts);
        bytes = std::max(bytes, each[i].bytes);
      }
      ++i;
      // An odd number of PEs costs one more copy.
      const size_t copies = std::has_single_bit(pes_.size()) ? 2 : 3;
      well = well && posts <= collective.posts_per_doubling * doublings &&
             (collective.large_bytes == 0 || bytes <= copies * collective.large_bytes);
      fmt::print("| {}{} ", posts,
                 collective.large_bytes != 0
                     ? fmt::format(" ({:.1f})", static_cast<double>(bytes) / kLarge)
                     : "");
    }
    const size_t peers = most_connections();
    fmt::print("| {} | {} |\n", peers, state_bytes_ / kKiB);
    return well && peers <= 4 * doublings;
  }

 private:
  template <class Body>
  void run_each_pe(Body body) {
    std::deque<std::jthread> threads;
    for (size_t pe = 0; pe < pes_.size(); ++pe) threads.emplace_back(body, pe);
  }

  size_t most_connections() const {
    std::vector<std::set<int>> peers(ports_.size());
    for (int pe = 0; const CountingPort& port : ports_) {
      for (const int other : port.peers()) {
        peers[pe].insert(other);
        peers[other].insert(pe);
      }
      ++pe;
    }
    return std::ranges::max(peers, {}, &std::set<int>::size).size();
  }

  Placement placement_;
  std::vector<Mapping> memories_;
  std::vector<const AddressMap*> maps_;
  std::deque<CountingPort> ports_;
  std::deque<FakePe> pes_;
  size_t state_bytes_ = 0;
};

}  // namespace
}  // namespace pgas::test

int main(int argc, char** argv) {
  using namespace pgas::test;
  fmt::print("| PEs ");
  for (const Collective& collective : kCollectives) fmt::print("| {} ", collective.name);
  fmt::print("| connections | KiB |\n");
  bool well = argc > 1;
  for (const char* count : std::span(argv + 1, argv + argc)) {
    const int pes = pgas::parse_integer(count).value_or(0);
    if (pes < 2) {
      fmt::print(stderr, "simulation: {:?} is not a number of PEs from 2\n", count);
      return EXIT_FAILURE;
    }
    well &= Simulation(pes).run();
  }
  return well ? EXIT_SUCCESS : EXIT_FAILURE;
}
