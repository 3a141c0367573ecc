#include "runtime/job_info.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <optional>
#include <string>

#include "bootstrap/allreduce.hpp"
#include "core/error.hpp"
#include "core/os/limits.hpp"
#include "core/os/mapping.hpp"
#include "memory/memory_budget.hpp"
#include "memory/memory_checker.hpp"
#include "memory/quarantine.hpp"

namespace pgas {
namespace {

// What all PEs must come to agree on.
struct JobLimits {
  size_t host_budget;
  size_t share_of_budget;
  size_t mappable;
  Backend::Shortfall shortfall;
  bool has_room_for_quarantine;
  bool has_memory_checker;
  bool nodes_repeat = true;
  bool one_executable = true;

  void add(const JobLimits& other) noexcept {
    host_budget = std::min(host_budget, other.host_budget);
    share_of_budget = std::min(share_of_budget, other.share_of_budget);
    mappable = std::min(mappable, other.mappable);
    shortfall.add(other.shortfall);
    has_room_for_quarantine &= other.has_room_for_quarantine;
    has_memory_checker |= other.has_memory_checker;
    nodes_repeat &= other.nodes_repeat;
    one_executable &= other.one_executable;
  }
};

// What each PE publishes. A PE reads the PeInfo of every PE on its host, and that of PE 0.
struct PeInfo {
  shm::FileExchange::Address node_address;
  PeSet node;
  cpu_set_t cpus;
  int socket;
  double cpu_quota;
  JobLimits limits;
  uint64_t executable;

  // These must be equal on all PEs.
  std::optional<size_t> symmetric_size;
  size_t mailbox_bytes;
  size_t doorbells;
  std::optional<int> pes_per_node;
  int workers;
  TransportChoice transport;
  AtomicsChoice atomics;
  RaceChoice race;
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

// The quarantine must take nothing from the heaps, so its address space comes from the program's.
bool has_room_for_quarantine(size_t mappable, size_t library_bytes) {
  return mappable >= 4 * Quarantine::kBytes &&
         library_bytes + mappable + Quarantine::kBytes <= resource_limit(RLIMIT_FSIZE);
}

// The symmetric heap may grow to the PE's share of the budget, and the local one to all of it.
// Where address space is short, the symmetric one gets most.
size_t heap_capacity_for(const JobLimits& limits, std::optional<size_t> symmetric_size) {
  if (symmetric_size) return round_up(*symmetric_size, page_size());
  return round_down(std::min(limits.share_of_budget, limits.mappable / 4 * 3), page_size());
}

size_t local_capacity_for(const JobLimits& limits, size_t heap_capacity) {
  const size_t left = limits.mappable - std::min(limits.mappable, heap_capacity);
  return round_down(std::min(limits.host_budget, left), kHugePage);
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

void require_alike(const PeInfo& own, const PeInfo& other, int other_pe) {
  require_equal("SHMEM_SYMMETRIC_SIZE", own.symmetric_size, other.symmetric_size, other_pe);
  require_equal("PGAS_AM_MAILBOX_SIZE", own.mailbox_bytes, other.mailbox_bytes, other_pe);
  require_equal("PGAS_AM_DOORBELLS", own.doorbells, other.doorbells, other_pe);
  require_equal("PGAS_PES_PER_NODE", own.pes_per_node, other.pes_per_node, other_pe);
  require_equal("PGAS_WORKERS", own.workers, other.workers, other_pe);
  if (own.transport != other.transport || own.atomics != other.atomics) {
    throw Error("{} differs between here and PE {}; it must be equal on all PEs",
                own.transport != other.transport ? "PGAS_TRANSPORT" : "PGAS_ATOMICS", other_pe);
  }
  if (own.race != other.race) {
    throw Error("PGAS_RACE differs between here and PE {}; it must be equal on all PEs", other_pe);
  }
  if (own.modes != other.modes) {
    throw Error(
        "PGAS_CHECK, PGAS_SHUFFLE, PGAS_PROFILE or PGAS_TRACE differs between here and PE {}; each "
        "must be on for all PEs or for none",
        other_pe);
  }
}

// Judges by the first and the last of the CPUs, as reading all would slow every start.
int socket_of(const cpu_set_t& cpus) {
  const auto socket_from = [&](int cpu, int step) {
    while (!CPU_ISSET(cpu, &cpus)) cpu += step;
    int socket = -1;
    std::ifstream(fmt::format("/sys/devices/system/cpu/cpu{}/topology/physical_package_id", cpu)) >>
        socket;
    return socket;
  };
  const int first = socket_from(0, 1);
  return first == socket_from(CPU_SETSIZE - 1, -1) ? first : -1;
}

uint64_t our_executable() {
  static const uint64_t identity = shm::ProgramImage::identity();
  return identity;
}

PeInfo own_info(const Bootstrap& bootstrap, const JobInfo::Own& own, size_t host_pes) {
  const size_t budget = MemoryBudget::of_host(available_memory(), host_pes);
  const size_t wanted = own.settings.symmetric_size.value_or(budget) + budget;
  const size_t mappable = mappable_for_heaps(wanted, host_pes, own.library_bytes);
  PeInfo info{
      .node_address = own.node_address,
      .node = JobInfo::own_node(bootstrap, own.settings),
      .cpus = {},
      .socket = -1,
      .cpu_quota = cpu_quota().value_or(CPU_SETSIZE),
      .limits = {budget, budget / host_pes, mappable, own.backend.shortfall(),
                 has_room_for_quarantine(mappable, own.library_bytes), MemoryChecker::is_present()},
      .executable = our_executable(),
      .symmetric_size = own.settings.symmetric_size,
      .mailbox_bytes = own.messages.ring_bytes,
      .doorbells = own.messages.doorbells,
      .pes_per_node = own.settings.pes_per_node,
      .workers = own.settings.workers,
      .transport = own.settings.transport,
      .atomics = own.settings.atomics,
      .race = own.settings.race,
      .modes = {own.settings.check, own.settings.shuffle.wanted, own.settings.profile.has_value(),
                own.settings.trace.has_value()},
  };
  // sched_getaffinity fails on a host with more CPUs than the set has room for.
  if (sched_getaffinity(0, sizeof info.cpus, &info.cpus) != 0) {
    std::memset(&info.cpus, 0xff, sizeof info.cpus);
  }
  info.socket = socket_of(info.cpus);
  return info;
}

PeInfo matching_info(const PeInfo& ours, const Bootstrap& bootstrap, int pe) {
  const auto info = published_as<PeInfo>(bootstrap.get(pe, Key::kPeInfo), pe);
  require_alike(ours, info, pe);
  return info;
}

}  // namespace

PeSet JobInfo::own_node(const Bootstrap& bootstrap, const Settings& settings) {
  const auto nodes =
      Placement::nodes_of(bootstrap.host_pes(), settings.pes_per_node.value_or(bootstrap.n_pes()));
  const auto own = std::ranges::find_if(
      nodes, [&](const PeSet& pes) { return pes.rank_of(bootstrap.pe()) >= 0; });
  if (own == nodes.end()) throw Error("the launcher does not list this PE among those of its host");
  return *own;
}

JobInfo JobInfo::gather(Bootstrap& bootstrap, const Own& own) {
  const int n_pes = bootstrap.n_pes();
  const std::vector<int> host_pes = bootstrap.host_pes();
  const PeInfo ours = own_info(bootstrap, own, host_pes.size());
  bootstrap.begin();
  bootstrap.put(Key::kPeInfo, bytes_of(ours));
  bootstrap.fence();

  const PeInfo first = matching_info(ours, bootstrap, 0);
  Placement placement = Placement::repeating(first.node, n_pes);
  JobLimits limits = ours.limits;
  limits.nodes_repeat = placement.neighbours_of(bootstrap.pe()) == ours.node;
  std::vector<shm::NodeMemory::Member> node;
  std::vector<int> sockets;
  cpu_set_t cpus = ours.cpus;
  double quota =
      ours.cpu_quota;  // The least, as all PEs of a host must shape their collectives alike.
  for (const int pe : host_pes) {
    const PeInfo info = matching_info(ours, bootstrap, pe);
    if (info.node == ours.node) {
      node.push_back({pe, info.node_address, info.executable == ours.executable});
      sockets.push_back(info.socket);
    }
    quota = std::min(quota, info.cpu_quota);
    CPU_OR(&cpus, &cpus, &info.cpus);
    limits.add(info.limits);
    limits.one_executable &= info.executable == first.executable;
  }
  const size_t node_budget = limits.host_budget / host_pes.size() * node.size();
  if (std::ssize(host_pes) < n_pes) limits = bootstrap_allreduce(bootstrap, limits);
  if (!limits.nodes_repeat) {
    placement = Placement::irregular(n_pes, ours.pes_per_node.value_or(n_pes),
                                     [&](int pe) { return bootstrap.host_of(pe); });
  }
  const size_t heap_capacity = heap_capacity_for(limits, ours.symmetric_size);
  const bool wants_quarantine = own.settings.check || limits.has_memory_checker;
  return {
      .node = std::move(node),
      .sockets = std::move(sockets),
      .placement = std::move(placement),
      .shortfall = limits.shortfall,
      .host_pes = host_pes.size(),
      .heap_capacity = heap_capacity,
      .quarantine_bytes =
          wants_quarantine && limits.has_room_for_quarantine ? Quarantine::kBytes : 0,
      .local_capacity = local_capacity_for(limits, heap_capacity),
      .node_budget = node_budget,
      .cpus = cpus,
      .oversubscribed =
          static_cast<double>(host_pes.size()) > std::min<double>(CPU_COUNT(&cpus), quota),
      .one_executable = limits.one_executable,
      .has_memory_checker = limits.has_memory_checker,
  };
}

bool JobInfo::runs_our_executable(const Bootstrap& bootstrap, int pe) {
  return published_as<PeInfo>(bootstrap.get(pe, Key::kPeInfo), pe).executable == our_executable();
}

std::vector<int> JobInfo::node_pes() const {
  std::vector<int> pes(node.size());
  std::ranges::transform(node, pes.begin(), &shm::NodeMemory::Member::pe);
  return pes;
}

}  // namespace pgas
