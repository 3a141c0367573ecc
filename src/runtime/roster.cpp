#include "runtime/roster.hpp"

#include <algorithm>
#include <optional>
#include <string>

#include "core/error.hpp"
#include "core/limits.hpp"
#include "core/mapping.hpp"

namespace pgas {
namespace {

struct Card {
  shm::FileExchange::Address node_address;
  NetworkAddress network_address;
  AtomicReach atomic_reach;
  cpu_set_t cpus;
  size_t affordable_heap;

  // These must be equal on all PEs.
  size_t globals_bytes;
  std::optional<size_t> symmetric_size;
  size_t mailbox_bytes;
  size_t doorbells;
  std::optional<int> pes_per_node;
  TransportChoice transport;
  AtomicsChoice atomics;
};
static_assert(sizeof(Card) <= Bootstrap::kMaxCardBytes && std::is_trivially_copyable_v<Card>);

// This PE's share of the host's memory, as far as it can map such a share for every neighbour and
// still leave the program half of its address space.
size_t affordable_heap(size_t host_pes, size_t library_bytes) {
  const size_t mappable =
      std::min(free_address_space() / 2 / host_pes, resource_limit(RLIMIT_FSIZE));
  const size_t bytes =
      std::min(usable_memory() / host_pes, mappable - std::min(mappable, library_bytes));
  return round_down(bytes, page_size());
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
  if (own.globals_bytes != other.globals_bytes) {
    throw Error(
        "global variables take {} bytes here and {} on PE {}; all PEs must run the same "
        "executable",
        own.globals_bytes, other.globals_bytes, other_pe);
  }
}

Card card_for(const Roster::Own& own, size_t host_pes) {
  Card card{
      .node_address = own.node_address,
      .network_address = own.adapter != nullptr ? own.adapter->address() : NetworkAddress{},
      .atomic_reach = own.adapter != nullptr ? own.adapter->atomic_reach() : AtomicReach::kNothing,
      .cpus = {},
      .affordable_heap =
          affordable_heap(host_pes, layout::library_bytes(own.messages.total_bytes())),
      .globals_bytes = own.globals_bytes,
      .symmetric_size = own.settings.symmetric_size,
      .mailbox_bytes = own.messages.ring_bytes,
      .doorbells = own.messages.doorbells,
      .pes_per_node = own.settings.pes_per_node,
      .transport = own.settings.transport,
      .atomics = own.settings.atomics,
  };
  sched_getaffinity(0, sizeof card.cpus, &card.cpus);
  return card;
}

Card card_of(const Bootstrap& bootstrap, int pe) {
  Card card{};
  bootstrap.read_card(pe, std::as_writable_bytes(std::span(&card, 1)));
  return card;
}

}  // namespace

NetworkAddress Roster::network_address(const Bootstrap& bootstrap, int pe) {
  return card_of(bootstrap, pe).network_address;
}

Roster Roster::gather(Bootstrap& bootstrap, const Own& own) {
  const std::vector<int> host_pes = bootstrap.host_pes();
  const Card ours = card_for(own, host_pes.size());
  bootstrap.begin(std::as_bytes(std::span(&ours, 1)));

  const int per_node = ours.pes_per_node.value_or(bootstrap.n_pes());
  Roster roster{{}, per_node, ours.atomic_reach, ours.affordable_heap, ours.cpus, false};
  for (const int pe : host_pes) {
    const Card card = card_of(bootstrap, pe);
    require_alike(ours, card, pe);
    if (pe / per_node == bootstrap.pe() / per_node) roster.node.push_back({pe, card.node_address});
    roster.atomic_reach = std::min(roster.atomic_reach, card.atomic_reach);
    roster.heap_capacity = std::min(roster.heap_capacity, card.affordable_heap);
    CPU_OR(&roster.cpus, &roster.cpus, &card.cpus);
  }
  if (ours.symmetric_size) roster.heap_capacity = round_up(*ours.symmetric_size, page_size());
  roster.crowded = static_cast<int>(host_pes.size()) > CPU_COUNT(&roster.cpus);
  return roster;
}

std::vector<int> Roster::node_pes() const {
  std::vector<int> pes(node.size());
  std::ranges::transform(node, pes.begin(), &shm::NodeMemory::Member::pe);
  return pes;
}

}  // namespace pgas
