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
  shm::FileExchange::Address address;
  cpu_set_t cpus;
  size_t globals_bytes;
  std::optional<size_t> symmetric_size;
  size_t mailbox_bytes;
  size_t doorbells;
  size_t affordable_heap;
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
  if (own.globals_bytes != other.globals_bytes) {
    throw Error(
        "global variables take {} bytes here and {} on PE {}; all PEs must run the same "
        "executable",
        own.globals_bytes, other.globals_bytes, other_pe);
  }
}

}  // namespace

Roster Roster::gather(Bootstrap& bootstrap, const Settings& settings, const am::Plan& messages,
                      size_t globals_bytes, const shm::FileExchange::Address& address) {
  const std::vector<int> host_pes = bootstrap.host_pes();
  Card own{address,
           {},
           globals_bytes,
           settings.symmetric_size,
           messages.ring_bytes,
           messages.doorbells,
           affordable_heap(host_pes.size(), layout::library_bytes(messages.total_bytes()))};
  sched_getaffinity(0, sizeof own.cpus, &own.cpus);
  bootstrap.begin(std::as_bytes(std::span(&own, 1)));

  Roster roster{{}, own.affordable_heap, own.cpus, false};
  for (const int pe : host_pes) {
    Card card{};
    bootstrap.read_card(pe, std::as_writable_bytes(std::span(&card, 1)));
    require_alike(own, card, pe);
    roster.node.push_back({pe, card.address});
    roster.heap_capacity = std::min(roster.heap_capacity, card.affordable_heap);
    CPU_OR(&roster.cpus, &roster.cpus, &card.cpus);
  }
  if (own.symmetric_size) roster.heap_capacity = round_up(*own.symmetric_size, page_size());
  roster.crowded = static_cast<int>(host_pes.size()) > CPU_COUNT(&roster.cpus);
  return roster;
}

std::vector<int> Roster::node_pes() const {
  std::vector<int> pes(node.size());
  std::ranges::transform(node, pes.begin(), &shm::NodeMemory::Member::pe);
  return pes;
}

}  // namespace pgas
