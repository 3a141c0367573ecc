#include "oshrun/cli/allocation.hpp"

#include <sstream>

#include "bootstrap/other_launchers.hpp"
#include "core/config/values.hpp"
#include "core/config/variable.hpp"
#include "core/error.hpp"
#include "oshrun/cli/layout.hpp"
#include "oshrun/local/spawn.hpp"

namespace pgas::oshrun {
namespace {

// The shell of `srun --pty` stands for the whole step.
bool is_one_of_sruns_tasks() {
  return parse_integer(value_of("SLURM_STEP_NUM_TASKS")) > 1 && value_of("SLURM_PTY_PORT").empty();
}

std::string expand(const std::string& nodes) {
  if (nodes.find_first_of("[,") == std::string::npos) return nodes;
  const auto names = output_of({"scontrol", "show", "hostnames", nodes});
  if (!names) throw Error("`scontrol show hostnames {}` fails in this Slurm allocation", nodes);
  return *names;
}

// PBS and LSF write a line with a host's name for each slot. Grid Engine writes a line for each
// host and queue, with the slots in its second column.
void add_file(HostList& list, const std::string& path, bool has_slots) {
  std::istringstream lines(read_list_of_hosts(path, "list of hosts"));
  for (std::string line; std::getline(lines, line);) {
    std::string name;
    std::string slots;
    std::istringstream{line} >> name >> slots;
    if (!name.empty()) list.add_slots(name, has_slots ? slots : "1");
  }
}

// LSF's "a 4 b 4".
void add_pairs(HostList& list, const std::string& text) {
  std::istringstream words(text);
  for (std::string name, slots; words >> name; slots.clear()) {
    words >> slots;
    list.add_slots(name, slots);
  }
}

struct Source {
  const char* variable;
  void (*read)(HostList&, const std::string& value);
};

// LSF's file comes first, as its variables are dropped or cut short in a large job.
constexpr auto kSources = std::to_array<Source>({
    {"PBS_NODEFILE", [](HostList& list, const std::string& path) { add_file(list, path, false); }},
    {"LSB_DJOB_HOSTFILE",
     [](HostList& list, const std::string& path) { add_file(list, path, false); }},
    {"LSB_MCPU_HOSTS", add_pairs},
    {"PE_HOSTFILE", [](HostList& list, const std::string& path) { add_file(list, path, true); }},
});

std::vector<Host> hosts_from(const Source& source) try {
  HostList list;
  source.read(list, value_of(source.variable));
  std::vector<Host> hosts = list.hosts();
  if (hosts.empty()) throw Error("it names no host");
  // The job's script runs on the first host, whose full name the kernel may not know.
  if (same_host(hosts[0].name, this_host())) hosts[0].name = this_host();
  return hosts;
} catch (const Error& error) {
  throw Error("{}: {}; to do without the allocation, name the hosts with --host", source.variable,
              error.what());
}

}  // namespace

std::optional<Allocation> Allocation::find() {
  if (!value_of("SLURM_JOB_ID").empty() && !value_of("SLURM_JOB_NODELIST").empty())
    return of_slurm();
  if (!launcher_marks().empty()) return std::nullopt;
  for (const Source& source : kSources) {
    if (!trimmed(value_of(source.variable)).empty())
      return Allocation{hosts_from(source), false, {}};
  }
  return std::nullopt;
}

std::optional<Allocation> Allocation::of_slurm() {
  const std::string nodes = value_of("SLURM_JOB_NODELIST");
  if (nodes.empty() || value_of("SLURM_JOB_ID").empty() || is_one_of_sruns_tasks())
    return std::nullopt;

  const std::string lines = expand(nodes);
  const std::vector<std::string_view> names = split(trimmed(lines), '\n');
  const std::string tasks = value_of("SLURM_TASKS_PER_NODE");
  const std::optional<Layout> layout = Layout::parse(tasks);
  if (!layout || layout->counts.size() > names.size()) {
    throw Error("SLURM_TASKS_PER_NODE {:?} does not fit the nodes {}", tasks, nodes);
  }
  std::vector<Host> hosts(names.size());
  for (size_t i = 0; i < hosts.size(); ++i) {
    hosts[i].name = names[i];
    // In an interactive step the list covers only that step's nodes.
    if (i < layout->counts.size()) hosts[i].slots = layout->counts[i];
  }
  return Allocation{hosts, true,
                    Layout::parse(value_of("SLURM_JOB_CPUS_PER_NODE")).value_or(Layout()).counts};
}

std::string this_node() {
  const std::string name = value_of("SLURMD_NODENAME");
  return name.empty() ? this_host() : name;
}

}  // namespace pgas::oshrun
