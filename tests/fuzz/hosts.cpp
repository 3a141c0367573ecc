// The first byte says whether the rest is a hostfile, a list of hosts, or Slurm's tasks per node.
#include "oshrun/cli/hosts.hpp"

#include "core/os/file.hpp"
#include "oshrun/cli/layout.hpp"
#include "target.hpp"

void try_input(const std::string& input) {
  using namespace pgas::oshrun;
  if (input.empty()) return;
  const std::string text = input.substr(1);
  HostList list;
  if (input[0] == 'f') {
    const pgas::File file = pgas::File::in_memory("hostfile", 0);
    pgas::write_all(file.get(), text);
    list.add_file(fmt::format("/proc/self/fd/{}", file.get()));
  } else if (input[0] == 'l') {
    list.add_list(text);
  } else if (const auto layout = Layout::parse(text)) {
    require(layout->n_pes() >= 1 && Layout::parse(layout->text()).value().counts == layout->counts);
  }
  // A name goes to ssh, and into a launcher's own hostfile.
  for (const Host& host : list.hosts()) {
    require(host.slots >= 0 && !host.name.empty() && !host.login().starts_with('-') &&
            host.login().find_first_of(" \t\n;&|$`'\"<>()\\") == std::string::npos);
  }
}
