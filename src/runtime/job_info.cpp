#include "runtime/job_info.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <string>

#include "core/error.hpp"
#include "core/os/limits.hpp"
#include "core/os/mapping.hpp"
#include "bootstrap/allreduce.hpp"
#include "memory/memory_budget.hpp"

namespace pgas {
namespace {

// What all PEs must come to agree on.
struct Tally {
  size_t host_budget;
  size_t share_of_budget;
  size_t mappable;
  AtomicReach atomic_reach;
  std::optional<int> pe_that_lacks_verbs;
  bool nodes_repeat = true;
  bool one_executable = true;

  void add(const Tally& other) noexcept {
    host_budget = std::min(host_budget, other.host_budget);
    share_of_budget = std::min(share_of_budget, other.share_of_budget);
    mappable = std::min(mappable, other.mappable);
    atomic_reach = std::min(atomic_reach, other.atomic_reach);
    if (!pe_that_lacks_verbs) pe_that_lacks_verbs = other.pe_that_lacks_verbs;
    nodes_repeat &= other.nodes_repeat;
    one_executable &= other.one_executable;
  }
};

// The PEs of a host read each other's, and all read PE 0's.
struct Card {
  shm::FileExchange::Address node_address;
  PeSet node;
  cpu_set_t cpus;
  Tally tally;
  uint64_t executable;

  // These must be equal on all PEs.
  std::optional<size_t> symmetric_size;
  size_t mailbox_bytes;
  size_t doorbells;
  std::optional<int> pes_per_node;
  TransportChoice transport;
  AtomicsChoice atomics;
  std::array<bool, 4> modes;
};

// The room for both heaps that this PE can map for every neighbour, and still leave the program
// half of its address space.
size_t mappable_for_heaps(size_t wanted, size_t host_pes, size_t library_bytes) {
  constexpr size_t kMostAddressSpace = size_t{1} << 46;
  const size_t each = std::min(library_bytes + wanted, kMostAddressSpace / 2 / host_pes);
  const size_t mappable = std::min(free_address_space(2 * host_pes * each) / 2 / host_pes,
                                   resource_limit(RLIMIT_FSIZE));
  return mappable - std::min(mappable, library_bytes);
}

// The symmetric heap may grow to the PE's share of the budget, and the local one to all of it.
// Where address space is short, the symmetric one gets most.
size_t heap_capacity_for(const Tally& tally, std::optional<size_t> symmetric_size) {
  if (symmetric_size) return round_up(*symmetric_size, page_size());
  return round_down(std::min(tally.share_of_budget, tally.mappable / 4 * 3), page_size());
}

size_t local_capacity_for(const Tally& tally, size_t heap_capacity) {
  const size_t left = tally.mappable - std::min(tally.mappable, heap_capacity);
  return round_down(std::min(tally.host_budget, left), kHugePage);
}

void require_equal(const char* setting, std::optional<size_t> own, std::optional<size_t> other,
                   int other_pe) {
  if (own == other) return;
  const auto text = [](std::optional<size_t> value) {
    return value ? std::to_string(*value) : "unset";
  };
  throw Error("{} is {} here and {} on PE {}; it must be equal on all PEs", setting, text(own),
              text(other), other_pe);
}

void require_alike(const Card& own, const Card& other, int other_pe) {
  require_equal("SHMEM_SYMMETRIC_SIZE", own.symmetric_size, other.symmetric_size, other_pe);
  require_equal("PGAS_AM_MAILBOX_SIZE", own.mailbox_bytes, other.mailbox_bytes, other_pe);
  require_equal("PGAS_AM_DOORBELLS", own.doorbells, other.doorbells, other_pe);
  require_equal("PGAS_PES_PER_NODE", own.pes_per_node, other.pes_per_node, other_pe);
  if (own.transport != other.transport || own.atomics != other.atomics) {
    throw Error("{} differs between here and PE {}; it must be equal on all PEs",
                own.transport != other.transport ? "PGAS_TRANSPORT" : "PGAS_ATOMICS", other_pe);
  }
  if (own.modes != other.modes) {
    throw Error(
        "PGAS_CHECK, PGAS_SHUFFLE, PGAS_PROFILE or PGAS_TRACE differs between here and PE {}; each "
        "must be on for all PEs or for none",
        other_pe);
  }
}

uint64_t our_executable() {
  static const uint64_t identity = shm::ProgramImage::identity();
  return identity;
}

Card card_for(const Bootstrap& bootstrap, const Roster::Own& own, size_t host_pes) {
  const Adapter* adapter = own.backend.adapter();
  const size_t budget = MemoryBudget::of_host(available_memory(), host_pes);
  const size_t wanted = own.settings.symmetric_size.value_or(budget) + budget;
  Card card{
      .node_address = own.node_address,
      .node = Roster::own_node(bootstrap, own.settings),
      .cpus = {},
      .tally = {budget, budget / host_pes,
                mappable_for_heaps(wanted, host_pes,
                                   layout::library_bytes(own.messages.total_bytes())),
                adapter != nullptr ? adapter->atomic_reach() : AtomicReach::kNothing,
                own.backend.lacks_verbs() ? std::optional(bootstrap.pe()) : std::nullopt},
      .executable = our_executable(),
      .symmetric_size = own.settings.symmetric_size,
      .mailbox_bytes = own.messages.ring_bytes,
      .doorbells = own.messages.doorbells,
      .pes_per_node = own.settings.pes_per_node,
      .transport = own.settings.transport,
      .atomics = own.settings.atomics,
      .modes = {own.settings.check, own.settings.shuffle.wanted, own.settings.profile.has_value(),
                own.settings.trace.has_value()},
  };
  // It fails on a host with more CPUs than the set has room for.
  if (sched_getaffinity(0, sizeof card.cpus, &card.cpus) != 0) {
    std::memset(&card.cpus, 0xff, sizeof card.cpus);
  }
  return card;
}

Card card_like(const Card& ours, const Bootstrap& bootstrap, int pe) {
  const auto card = published_as<Card>(bootstrap.look_up(pe, Topic::kCard), pe);
  require_alike(ours, card, pe);
  return card;
}

}  // namespace

PeSet Roster::own_node(const Bootstrap& bootstrap, const Settings& settings) {
  const auto nodes =
      Placement::nodes_of(bootstrap.host_pes(), settings.pes_per_node.value_or(bootstrap.n_pes()));
  const auto own = std::ranges::find_if(
      nodes, [&](const PeSet& node) { return node.rank_of(bootstrap.pe()) >= 0; });
  if (own == nodes.end()) throw Error("the launcher does not list this PE among those of its host");
  return *own;
}

Roster Roster::gather(Bootstrap& bootstrap, const Own& own) {
  const int n_pes = bootstrap.n_pes();
  const std::vector<int> host_pes = bootstrap.host_pes();
  const Card ours = card_for(bootstrap, own, host_pes.size());
  bootstrap.begin();
  bootstrap.publish(Topic::kCard, bytes_of(ours));
  bootstrap.meet();

  const Card first = card_like(ours, bootstrap, 0);
  Placement placement = Placement::repeating(first.node, n_pes);
  Tally tally = ours.tally;
  tally.nodes_repeat = placement.neighbours_of(bootstrap.pe()) == ours.node;
  std::vector<shm::NodeMemory::Member> node;
  cpu_set_t cpus = ours.cpus;
  for (const int pe : host_pes) {
    const Card card = card_like(ours, bootstrap, pe);
    if (card.node == ours.node) {
      node.push_back({pe, card.node_address, card.executable == ours.executable});
    }
    CPU_OR(&cpus, &cpus, &card.cpus);
    tally.add(card.tally);
    tally.one_executable &= card.executable == first.executable;
  }
  const size_t node_budget = tally.host_budget / host_pes.size() * node.size();
  if (std::ssize(host_pes) < n_pes) tally = tally_over_job(bootstrap, tally);
  if (!tally.nodes_repeat) {
    placement = Placement::irregular(n_pes, ours.pes_per_node.value_or(n_pes),
                                     [&](int pe) { return bootstrap.host_of(pe); });
  }
  const size_t heap_capacity = heap_capacity_for(tally, ours.symmetric_size);
  return {
      .node = std::move(node),
      .placement = std::move(placement),
      .pe_that_lacks_verbs = tally.pe_that_lacks_verbs,
      .atomic_reach = tally.atomic_reach,
      .heap_capacity = heap_capacity,
      .local_capacity = local_capacity_for(tally, heap_capacity),
      .node_budget = node_budget,
      .cpus = cpus,
      .crowded = static_cast<double>(host_pes.size()) >
                 std::min<double>(CPU_COUNT(&cpus), cpu_quota().value_or(CPU_SETSIZE)),
      .one_executable = tally.one_executable,
  };
}

bool Roster::runs_our_executable(const Bootstrap& bootstrap, int pe) {
  return published_as<Card>(bootstrap.look_up(pe, Topic::kCard), pe).executable == our_executable();
}

std::vector<int> Roster::node_pes() const {
  std::vector<int> pes(node.size());
  std::ranges::transform(node, pes.begin(), &shm::NodeMemory::Member::pe);
  return pes;
}

}  // namespace pgas
