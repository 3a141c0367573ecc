#include "oshrun/cli/host_choice.hpp"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "bootstrap/local/control_block.hpp"
#include "core/error.hpp"
#include "core/os/limits.hpp"
#include "core/os/topology.hpp"
#include "oshrun/cli/allocation.hpp"
#include "oshrun/local/binding.hpp"

namespace pgas::oshrun {
namespace {

// Slurm knows its nodes by one spelling, and starts every task as the allocation's owner.
std::vector<Host> as_allocated(std::vector<Host> hosts, const std::vector<Host>& allocation) {
  for (Host& host : hosts) {
    const std::string name = is_this_host(host.name) ? this_node() : host.name;
    const auto node = std::ranges::find_if(
        allocation, [&](const Host& allocated) { return same_host(allocated.name, name); });
    if (node == allocation.end()) throw Error("{} is not in this Slurm allocation", host.name);
    host.name = node->name;
    host.user.clear();
  }
  return hosts;
}

bool is_here(const Host& host) {
  if (!is_this_host(host.name) && host.name != this_node()) return false;
  if (host.user.empty()) return true;
  const passwd* self = getpwuid(geteuid());
  return self != nullptr && host.user == self->pw_name;
}

int capacity_of(const Host& host) {
  return std::min(host.max_slots.value_or(INT_MAX), kMaxHostPes);
}
int slots_of(const Host& host) { return std::min(host.slots, capacity_of(host)); }

int total(const std::vector<Host>& hosts, int (*measure)(const Host&)) {
  long sum = 0;
  for (const Host& host : hosts) sum += measure(host);
  return static_cast<int>(std::min<long>(sum, INT_MAX));
}

// Gives the hosts `at_once` PEs each in turn, up to their `limit`. Returns how many are left.
int deal(int pes, int at_once, const std::vector<Host>& hosts, int (*limit)(const Host&),
         std::vector<int>& counts) {
  for (int before = 0; pes > 0 && pes != before;) {
    before = pes;
    for (size_t i = 0; i < hosts.size(); ++i) {
      const int dealt = std::min({pes, at_once, limit(hosts[i]) - counts[i]});
      counts[i] += dealt;
      pes -= dealt;
    }
  }
  return pes;
}

void check_fit(int pes, const std::vector<Host>& hosts, const PlacementPolicy& policy,
               std::optional<int> per_host) {
  if (per_host && pes > static_cast<long>(*per_host) * std::ssize(hosts)) {
    throw Error("-n {} does not fit: --ppn {} on {} host{} makes {} PEs", pes, *per_host,
                hosts.size(), hosts.size() == 1 ? "" : "s", *per_host * std::ssize(hosts));
  }
  for (const Host& host : hosts) {
    if (per_host > capacity_of(host)) {
      throw Error("--ppn {} is more than the max_slots of {}", host.slots, host.name);
    }
  }
  if (const int slots = total(hosts, slots_of);
      pes > slots && policy.oversubscription == PlacementPolicy::Oversubscription::kRefused) {
    throw Error("-n {} does not fit: there are {} slots, and oversubscription is refused", pes,
                slots);
  }
  if (const int most = total(hosts, capacity_of); pes > most) {
    throw Error(
        "-n {} does not fit: there is room for {} PEs, as a host takes at most {} or its max_slots",
        pes, most, kMaxHostPes);
  }
}

// How many PEs this host has CPUs for. A container's CPU quota limits the time on the CPUs, but
// leaves all of them visible.
int room_here(const PlacementPolicy& policy) {
  const Topology topology;
  const int cpus = policy.counts_hardware_threads ? topology.hardware_threads() : topology.cores();
  const auto usable = static_cast<int>(std::min<double>(cpu_quota().value_or(cpus), cpus));
  return std::max(usable / policy.cpus_per_pe.value_or(1), 1);
}

// A scheduler's slots may be CPUs, of which a PE now takes several. Only Slurm tells how many CPUs
// a host has, but under the others oshrun runs on the allocation's first host.
std::vector<Host> with_room_for_threads(const Allocation& allocation,
                                        const PlacementPolicy& policy) {
  std::vector<Host> hosts = allocation.hosts;
  if (!policy.cpus_per_pe) return hosts;
  const int here = allocation.is_slurms ? INT_MAX : room_here(policy);
  for (size_t i = 0; i < hosts.size(); ++i) {
    const int room = i < allocation.cpus.size() ? allocation.cpus[i] / *policy.cpus_per_pe : here;
    hosts[i].slots = std::clamp(room, 1, hosts[i].slots);
  }
  return hosts;
}

// Takes the other hosts to have as many sockets or cores as this one.
std::optional<int> pes_per_host(const PlacementPolicy& policy) {
  if (policy.pes_per_host || !policy.pes_per_part) return policy.pes_per_host;
  return *policy.pes_per_part * static_cast<int>(Topology().parts(*policy.map_level).size());
}

// Slurm starts tasks only on the allocation's nodes. Under other schedulers any host may be named.
std::optional<Allocation> allocation_for(const std::vector<Host>& named) {
  if (named.empty()) return Allocation::find();
  return std::ranges::all_of(named, is_here) ? std::nullopt : Allocation::of_slurm();
}

HostChoice place(std::vector<Host> hosts, std::optional<int> n_pes, const PlacementPolicy& policy) {
  const bool named = !hosts.empty();
  const std::optional<Allocation> allocation = allocation_for(hosts);
  const bool in_slurm = allocation && allocation->is_slurms;
  if (allocation) {
    hosts =
        named ? as_allocated(hosts, allocation->hosts) : with_room_for_threads(*allocation, policy);
  } else if (!named) {
    Host& here = hosts.emplace_back();
    here.name = this_host();
    if (!n_pes || policy.oversubscription == PlacementPolicy::Oversubscription::kRefused) {
      here.slots = room_here(policy);
    }
  }
  const std::optional<int> per_host = pes_per_host(policy);
  for (Host& host : hosts) host.slots = per_host.value_or(host.slots);

  const int pes = n_pes.value_or(total(hosts, slots_of));
  check_fit(pes, hosts, policy, per_host);
  // The default follows mpirun, which fills one host after another, and srun, which uses all nodes.
  using HostOrder = PlacementPolicy::HostOrder;
  const bool spreads = policy.host_order == HostOrder::kDefault
                           ? in_slurm && !named && !per_host
                           : policy.host_order == HostOrder::kSpread;
  const int at_once = spreads ? 1 : INT_MAX;
  std::vector<int> counts(hosts.size());
  deal(deal(pes, at_once, hosts, slots_of, counts), 1, hosts, capacity_of, counts);

  HostChoice choice;
  for (size_t i = 0; i < hosts.size() && counts[i] > 0; ++i) {
    choice.hosts.push_back(hosts[i]);
    choice.layout.counts.push_back(counts[i]);
  }
  choice.local = std::ranges::all_of(choice.hosts, is_here);
  choice.layout.round_robin = policy.is_round_robin() && choice.hosts.size() > 1;
  if (in_slurm) choice.slurms_hosts = allocation->hosts;
  return choice;
}

// The PEs of a host have consecutive numbers, so only the last host so far can get more.
void append(HostChoice& whole, const HostChoice& part) {
  for (size_t i = 0; i < part.hosts.size(); ++i) {
    const Host& host = part.hosts[i];
    const auto known = std::ranges::find(whole.hosts, host.name, &Host::name);
    if (known == whole.hosts.end()) {
      whole.hosts.push_back(host);
      whole.layout.counts.push_back(0);
    } else if (known + 1 != whole.hosts.end()) {
      throw Error("{} is named for two programs, with another host in between", host.name);
    }
    whole.layout.counts.back() += part.layout.counts[i];
    if (whole.layout.counts.back() > kMaxHostPes) {
      throw Error("{} would have more than the {} PEs that a host can", host.name, kMaxHostPes);
    }
  }
  whole.local &= part.local;
  if (part.in_slurm()) whole.slurms_hosts = part.slurms_hosts;
}

HostChoice place_programs(const Options& options) {
  const Program& first = options.programs.front();
  if (options.programs.size() == 1 || options.programs.back().hosts.hosts().empty()) {
    std::optional<int> n_pes = first.n_pes;
    for (size_t i = 1; i < options.programs.size(); ++i) *n_pes += *options.programs[i].n_pes;
    return place(first.hosts.hosts(), n_pes, options.placement);
  }
  if (options.placement.is_round_robin()) {
    throw Error("PEs cannot be numbered by node if each program has hosts of its own");
  }
  HostChoice whole{.hosts = {}, .layout = {}, .local = true, .slurms_hosts = {}};
  for (const Program& program : options.programs) {
    append(whole, place(program.hosts.hosts(), program.n_pes, options.placement));
  }
  return whole;
}

}  // namespace

HostChoice HostChoice::plan(const Options& options) {
  HostChoice choice = place_programs(options);
  // Only this host's CPUs can be checked before anything has started.
  if (choice.local && options.placement.cpus_per_pe) cpus_of_pes(options.placement, choice.n_pes());
  return choice;
}

}  // namespace pgas::oshrun
