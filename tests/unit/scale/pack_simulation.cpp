// One PE's real engine makes random updates to thousands of peers, over a driver that only counts.
// It prints what the packs held and took, and fails if an update is lost or the memory passes its
// bound.
//
//   pack_simulation NODES PES_PER_NODE UPDATES
#include <fmt/core.h>
#include <malloc.h>

#include <random>

#include "core/config/values.hpp"
#include "core/os/mapping.hpp"
#include "rma/router.hpp"
#include "unit/scale/large_network.hpp"

namespace pgas::test {
namespace {

constexpr size_t kMostPackBytes = 16 * kMiB;

size_t allocated_bytes() { return mallinfo2().uordblks + mallinfo2().hblkhd; }

// Returns whether all held.
bool simulate(const char* name, const Placement& placement, size_t updates, bool routes,
              bool in_session) {
  const Mapping library = Mapping::anonymous(kHugePage);
  const std::vector own_node(static_cast<size_t>(placement.largest_node()), library.data());
  AddressMap addresses;
  addresses.set_node(placement.neighbours_of(0));
  addresses.bind(Segment::kLibrary, library.bytes(), own_node);
  Waiter waiter(*addresses.wake_word(0), false);
  Router router(0, placement.n_pes(), placement, addresses, waiter);
  LargeNetwork network({placement, 1, {.takes_unregistered = true, .max_payload = 63 * kKiB}, {}});
  const std::unique_ptr adapter = network.open(0);
  Counters counters;
  net::Tuning tuning;
  if (!routes) tuning.route_from = SIZE_MAX;
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof cpus, &cpus);
  net::Engine engine(*adapter, {{0, placement.n_pes(), nullptr},
                                [](int) { return net::Address(); },
                                1,
                                false,
                                placement,
                                addresses,
                                waiter.wake_word(),
                                counters,
                                cpus,
                                [](std::string_view) { std::abort(); },
                                tuning});
  router.attach(nullptr, &engine);

  // A word fetched from each peer sets up all that is kept for it, and takes no pack.
  const size_t at_start = allocated_bytes();
  uint64_t word = 0;
  for (int pe = placement.largest_node(); pe < placement.n_pes(); ++pe) {
    router.get(pe, &word, {Segment::kHeap, 0}, sizeof word);
  }
  const size_t with_peers = allocated_bytes();
  std::atomic<size_t>& messages = network.count(0, LargeNetwork::kMessages);
  messages = 0;

  std::mt19937 random(1);
  std::uniform_int_distribution peer(placement.largest_node(), placement.n_pes() - 1);
  if (in_session) Router::begin_session(router.default_context());
  for (size_t left = updates; left > 0; --left) {
    router.atomic(peer(random), {Segment::kHeap, random() % kMiB * sizeof word},
                  Atomic::of(AtomicOp::kAdd, uint64_t{1}), nullptr);
  }
  router.quiet();

  const size_t for_packs = allocated_bytes() - with_peers;
  fmt::print("| {} | {:.1f} | {} | {} |\n", name,
             static_cast<double>(updates) / static_cast<double>(messages), for_packs / kKiB,
             (with_peers - at_start) / kKiB);
  return network.count(0, LargeNetwork::kUpdatesCounted) == updates && for_packs <= kMostPackBytes;
}

}  // namespace
}  // namespace pgas::test

int main(int argc, char** argv) {
  using namespace pgas;
  const auto number = [&](int index) {
    return argc == 4 ? parse_size(argv[index]).value_or(0) : 0;
  };
  if (number(1) < 2 || number(2) < 1 || number(1) * number(2) > 1'000'000 || number(3) < 1) {
    fmt::print(stderr,
               "usage: pack_simulation NODES PES_PER_NODE UPDATES, with 2 nodes or more and up to "
               "1,000,000 PEs\n");
    return 2;
  }
  const auto pes_per_node = static_cast<int>(number(2));
  const Placement placement =
      Placement::repeating({0, 1, pes_per_node}, static_cast<int>(number(1)) * pes_per_node);
  fmt::print("| | Updates in a message | KiB for packs | KiB for peers |\n|---|--:|--:|--:|\n");
  bool held = test::simulate("A pack for each PE", placement, number(3), false, false);
  held &= test::simulate("A pack for each PE, in a session", placement, number(3), false, true);
  held &= test::simulate("By way of nodes", placement, number(3), true, false);
  held &= test::simulate("By way of nodes, in a session", placement, number(3), true, true);
  return held ? 0 : 1;
}
