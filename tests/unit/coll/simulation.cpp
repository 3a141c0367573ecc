// Runs every collective on thousands of PEs, which are threads, over a transport that only counts.
// It prints what the busiest PE did, and fails if a result is wrong or a count passes its bound.
//
//   simulation NODES PES_PER_NODE [NODES PES_PER_NODE]...
#include <fmt/core.h>
#include <malloc.h>

#include <bit>
#include <list>
#include <random>
#include <thread>

#include "coll/active_set.hpp"
#include "coll/in_place.hpp"
#include "coll/movement.hpp"
#include "coll/reduce.hpp"
#include "core/config/values.hpp"
#include "unit/fake_job.hpp"

namespace pgas::test {
namespace {

constexpr size_t kWord = sizeof(uint64_t);
constexpr size_t kLarge = 256 * kKiB;
constexpr Location kSync = FakeJob::heap(0);
constexpr Location kSource = FakeJob::heap(4 * kKiB);

// What one PE has done in one collective.
struct Costs {
  size_t rounds = 0;       // Messages sent or received, whichever is more.
  size_t connections = 0;  // PEs of other nodes that it has exchanged any with.
  size_t bytes = 0;        // The most that the library had allocated.
};

// What this thread has allocated for the library, and not yet freed.
thread_local bool counts_memory = false;
thread_local size_t allocated = 0;
thread_local size_t most_allocated = 0;

template <class Work>
void uncounted(Work work) {
  const bool counted = std::exchange(counts_memory, false);
  work();
  counts_memory = counted;
}

// A send waits for its receive, as a large one does, so a schedule that needs buffering hangs.
class CountingTransport final : public coll::StepTransport {
 public:
  CountingTransport(std::deque<CountingTransport>& all, FakePe*& self) : all_(all), self_(self) {}

  void send_step(int pe, uint64_t tag, std::span<const std::byte> bytes, bool /*may_run_ahead*/,
                 Request& request) override {
    note(pe, sends_);
    const std::span buffer(const_cast<std::byte*>(bytes.data()), bytes.size());
    all_[static_cast<size_t>(pe)].match({true, {self_->pe(), tag, 0}, buffer, &request, self_});
  }
  void receive_step(const Request::Pattern& from, std::span<std::byte> room,
                    Request& request) override {
    note(from.rank, receives_);
    match({false, from, room, &request, self_});
  }
  void catch_up_with(int /*pe*/) override {}

  Costs take_costs() {
    const Costs costs{std::max(sends_, receives_), peers_.size(), most_allocated};
    sends_ = receives_ = 0;
    uncounted([this] { peers_.clear(); });
    most_allocated = allocated;
    return costs;
  }

 private:
  struct Half {
    bool is_send;
    Request::Pattern pattern;
    std::span<std::byte> buffer;
    Request* request;
    FakePe* owner;
  };

  void note(int pe, size_t& count) {
    ++count;
    if (!self_->router().on_this_node(pe)) uncounted([&] { peers_.insert(pe); });
  }

  void match(const Half& half) {
    const std::lock_guard lock(mutex_);
    const auto other = std::ranges::find_if(unmatched_, [&](const Half& it) {
      return it.is_send != half.is_send && it.pattern.rank == half.pattern.rank &&
             ((it.pattern.tag ^ half.pattern.tag) & ~(it.pattern.ignore | half.pattern.ignore)) ==
                 0;
    });
    if (other == unmatched_.end()) return uncounted([&] { unmatched_.push_back(half); });
    const Half& send = half.is_send ? half : *other;
    const Half& receive = half.is_send ? *other : half;
    std::copy_n(send.buffer.begin(), std::min(send.buffer.size(), receive.buffer.size()),
                receive.buffer.begin());
    receive.request->receipt = {send.pattern.rank, send.pattern.tag, send.buffer.size(), {}};
    for (const Half* each : {&send, &receive}) {
      each->request->complete();
      each->owner->router().waiter().wake_word().wake();
    }
    uncounted([&] { unmatched_.erase(other); });
  }

  std::deque<CountingTransport>& all_;
  FakePe*& self_;
  size_t sends_ = 0;
  size_t receives_ = 0;
  std::set<int> peers_;
  std::mutex mutex_;
  std::list<Half> unmatched_;
};

// Thousands of threads that poll or yield would leave none for the work, so each sleeps at once.
thread_local WakeWord* own_wake_word = nullptr;
bool sleep_until_woken() {
  thread_local std::optional<WakeWord::Ticket> ticket;
  if (ticket) own_wake_word->sleep(*ticket, std::chrono::seconds(2));
  ticket = own_wake_word->arm();
  return true;
}

// One PE's view of one collective. Its source starts with its number plus one.
struct Scene {
  FakePe& self;
  coll::Group& group;
  uint64_t pes;
  int root;
  std::atomic<uint64_t>& arrivals;  // At all barriers so far.

  uint64_t own() const { return static_cast<uint64_t>(self.pe()) + 1; }
  uint64_t* source() const { return self.at<uint64_t>(kSource); }
  Location dest() const { return kSource + pes * kWord; }
  uint64_t result(size_t index) const { return self.at<uint64_t>(dest())[index]; }
};

template <size_t Bytes, coll::Scan Kind>
bool sum(const Scene& it) {
  coll::reduce(it.group, kSource, kSource, Bytes / kWord, coll::kOperator<coll::Sum, uint64_t>,
               Kind);
  const uint64_t last = Kind == coll::Scan::kNo ? it.pes : it.own();
  return *it.source() == last * (last + 1) / 2;
}

template <size_t Bytes>
bool broadcast(const Scene& it) {
  coll::broadcast(it.group, kSource, kSource, Bytes, it.root);
  return *it.source() == static_cast<uint64_t>(it.root) + 1;
}

bool barrier(const Scene& it) {
  ++it.arrivals;
  it.group.barrier();
  return it.arrivals % it.pes == 0;
}

bool lines_up(const Scene& it, uint64_t first) {
  return std::ranges::all_of(std::array<uint64_t, 3>{0, it.pes / 2, it.pes - 1},
                             [&](uint64_t rank) { return it.result(rank) == first + rank; });
}

bool fcollect(const Scene& it) {
  coll::allgather(it.group, it.dest(), kSource, kWord);
  return lines_up(it, 1);
}

bool collect(const Scene& it) {
  coll::allgatherv(
      it.group, [&](size_t) { return it.dest(); }, kSource, kWord);
  return lines_up(it, 1);
}

bool all_to_all(const Scene& it) {
  for (uint64_t rank = 0; rank < it.pes; ++rank) it.source()[rank] = rank * it.pes + it.own();
  coll::all_to_all(it.group, it.dest(), kSource, kWord);
  return lines_up(it, (it.own() - 1) * it.pes + 1);
}

bool reduce_in_place(const Scene& it) {
  uint64_t value = it.own();
  coll::run_in_place(it.self.world(), {coll::CollectiveArgs::Kind::kReduction,
                                       std::as_writable_bytes(std::span(&value, 1)), 0,
                                       coll::kOperator<coll::Sum, uint64_t>});
  return value == it.pes * (it.pes + 1) / 2;
}

bool broadcast_in_place(const Scene& it) {
  uint64_t value = it.own();
  coll::run_in_place(it.self.world(), {coll::CollectiveArgs::Kind::kBroadcast,
                                       std::as_writable_bytes(std::span(&value, 1)), it.root});
  return value == static_cast<uint64_t>(it.root) + 1;
}

struct Collective {
  // What grows with the number of PEs, because the result does.
  enum class Grows : uint8_t { kNothing, kMemory, kEverything };

  const char* name;
  bool (*run)(const Scene&);
  size_t rounds_per_doubling;
  Grows grows = Grows::kNothing;
};

constexpr std::array kCollectives{
    Collective{"barrier", barrier, 1},
    Collective{"broadcast 8", broadcast<kWord>, 1},
    Collective{"broadcast 256k", broadcast<kLarge>, 3},
    Collective{"reduce 8", sum<kWord, coll::Scan::kNo>, 1},
    Collective{"reduce 256k", sum<kLarge, coll::Scan::kNo>, 2},
    Collective{"scan 8", sum<kWord, coll::Scan::kInclusive>, 1},
    Collective{"scan 4k", sum<4 * kKiB, coll::Scan::kInclusive>, 1},
    Collective{"shmemx broadcast 8", broadcast_in_place, 1},
    Collective{"shmemx reduce 8", reduce_in_place, 2},
    Collective{"fcollect 8", fcollect, 2, Collective::Grows::kMemory},
    Collective{"collect 8", collect, 4, Collective::Grows::kMemory},
    Collective{"all-to-all 8", all_to_all, 0, Collective::Grows::kEverything},
};

class Simulation {
 public:
  Simulation(int nodes, int per_node, bool round_robin)
      : nodes_(static_cast<size_t>(nodes)),
        host_({.pes = nodes * per_node,
               .pes_per_node = per_node,
               .sockets = 2,
               .oversubscribed = false},
              Placement::repeating({0, round_robin ? nodes : 1, per_node}, nodes * per_node),
              round_up(kSource.offset + kLarge + 2 * kWord * nodes * per_node, kHugePage)),
        pes_(static_cast<size_t>(host_.shape.pes)) {
    for (FakePe*& pe : pes_) transports_.emplace_back(transports_, pe);
  }

  // Each collective's worst costs: on the world and on an active set, and from several roots.
  std::array<Costs, kCollectives.size()> run() {
    std::deque<std::optional<FakePe>> pes(pes_.size());
    std::deque<std::jthread> threads;
    for (size_t pe = 0; pe < pes.size(); ++pe) {
      threads.emplace_back([&, pe] {
        counts_memory = true;
        pes_[pe] = &pes[pe].emplace(pe, host_, nullptr, &transports_[pe], sleep_until_woken);
        run_pe(*pes_[pe], transports_[pe]);
        counts_memory = false;
      });
    }
    threads.clear();
    return worst_;
  }

  bool is_well() const { return well_; }

 private:
  void run_pe(FakePe& self, CountingTransport& transport) {
    own_wake_word = &self.router().waiter().wake_word();
    coll::ActiveSets sets(self.teams().setup());
    coll::ActiveSets::Lease active_set(sets, self.world().members().ranks(), kSync);
    std::minstd_rand same_on_all;
    for (size_t index = 0; index < kCollectives.size(); ++index) {
      for (coll::Group* group : std::array<coll::Group*, 2>{&self.world(), &active_set.group()}) {
        const int last = group->size() - 1;
        const int root =
            group == &self.world() ? last : static_cast<int>(same_on_all() % pes_.size());
        const Scene scene{self, *group, pes_.size(), root, arrivals_};
        self.world().sync();
        transport.take_costs();
        *scene.source() = scene.own();
        const bool right = kCollectives[index].run(scene);
        note(index, right, transport.take_costs());
      }
    }
  }

  void note(size_t index, bool right, const Costs& costs) {
    using enum Collective::Grows;
    const Collective& collective = kCollectives[index];
    const size_t doublings = std::bit_width(pes_.size() - 1);
    const size_t rounds =
        collective.grows == kEverything ? nodes_ : collective.rounds_per_doubling * doublings;
    const size_t peers = collective.grows == kEverything ? nodes_ : 3 * doublings;
    const size_t per_node = pes_.size() / nodes_;
    const size_t bytes = 16 * kKiB + 64 * per_node + 512 * doublings +
                         (collective.grows == kNothing ? 0 : 64 * pes_.size()) +
                         (collective.grows == kEverything ? 2 * kWord * per_node * pes_.size() : 0);
    const std::lock_guard lock(mutex_);
    Costs& worst = worst_[index];
    worst = {std::max(worst.rounds, costs.rounds), std::max(worst.connections, costs.connections),
             std::max(worst.bytes, costs.bytes)};
    if (right && costs.rounds <= rounds && costs.connections <= peers && costs.bytes <= bytes)
      return;
    if (!std::exchange(well_, false)) return;
    fmt::print(stderr, "simulation: {} {}\n", collective.name,
               right ? "costs too much" : "is wrong");
  }

  size_t nodes_;
  FakeHost host_;
  std::vector<FakePe*> pes_;
  std::deque<CountingTransport> transports_;
  std::mutex mutex_;
  std::array<Costs, kCollectives.size()> worst_{};
  std::atomic<uint64_t> arrivals_ = 0;
  bool well_ = true;
};

}  // namespace
}  // namespace pgas::test

void* operator new(size_t bytes) {
  using namespace pgas::test;
  void* block = std::malloc(bytes);
  if (block == nullptr) throw std::bad_alloc();
  if (counts_memory)
    most_allocated = std::max(most_allocated, allocated += malloc_usable_size(block));
  return block;
}

[[gnu::noinline]] void operator delete(void* block) noexcept {
  using namespace pgas::test;
  if (counts_memory) allocated -= malloc_usable_size(block);
  std::free(block);
}

void operator delete(void* block, size_t /*bytes*/) noexcept { operator delete(block); }

int main(int argc, char** argv) {
  using namespace pgas::test;
  std::vector<std::string> rows{"| Rounds, connections, KiB |"};
  for (const Collective& collective : kCollectives)
    rows.push_back(fmt::format("| {} |", collective.name));
  bool well = argc > 1;
  for (int next = 1; next < argc; next += 2) {
    const int nodes = pgas::parse_integer(argv[next]).value_or(0);
    const int per_node = next + 1 < argc ? pgas::parse_integer(argv[next + 1]).value_or(0) : 0;
    if (nodes < 2 || per_node < 2) {
      fmt::print(stderr, "simulation: give pairs of numbers from 2: nodes, and PEs on each\n");
      return EXIT_FAILURE;
    }
    for (const bool round_robin : {false, true}) {
      Simulation simulation(nodes, per_node, round_robin);
      rows[0] +=
          fmt::format(" {} × {}, {} |", nodes, per_node, round_robin ? "round robin" : "blocks");
      for (size_t row = 1; const Costs& costs : simulation.run()) {
        rows[row++] +=
            fmt::format(" {}, {}, {} |", costs.rounds, costs.connections, costs.bytes / pgas::kKiB);
      }
      well &= simulation.is_well();
    }
  }
  for (const std::string& row : rows) fmt::print("{}\n", row);
  return well ? EXIT_SUCCESS : EXIT_FAILURE;
}
