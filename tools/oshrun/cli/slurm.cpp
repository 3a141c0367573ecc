#include "oshrun/cli/slurm.hpp"

#include <cstdlib>

#include "core/config/values.hpp"
#include "core/error.hpp"
#include "oshrun/cli/layout.hpp"
#include "oshrun/local/spawn.hpp"

namespace pgas::oshrun {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// The shell of `srun --pty` stands for the whole step.
bool is_one_of_several_tasks() {
  return parse_integer(variable("SLURM_STEP_NUM_TASKS")) > 1 && variable("SLURM_PTY_PORT").empty();
}

std::string expand(const std::string& nodes) {
  if (nodes.find_first_of("[,") == std::string::npos) return nodes;
  const auto names = output_of({"scontrol", "show", "hostnames", nodes});
  if (!names) throw Error("`scontrol show hostnames {}` fails in this Slurm allocation", nodes);
  return *names;
}

}  // namespace

std::vector<Host> allocated_hosts() {
  const std::string nodes = variable("SLURM_JOB_NODELIST");
  if (nodes.empty() || variable("SLURM_JOB_ID").empty() || is_one_of_several_tasks()) return {};

  const std::string lines = expand(nodes);
  const std::vector<std::string_view> names = split(trimmed(lines), '\n');
  const std::string tasks = variable("SLURM_TASKS_PER_NODE");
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
  return hosts;
}

std::string this_node() {
  const std::string name = variable("SLURMD_NODENAME");
  return name.empty() ? this_host() : name;
}

}  // namespace pgas::oshrun
