#include "oshrun/remote/dialects.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "core/bytes.hpp"
#include "oshrun/local/signals.hpp"

namespace pgas::oshrun {
namespace {

// Half of what the kernel allows in one argument.
constexpr size_t kLongestWord = 64 * kKiB;

constexpr const char* kSlurmHostsVariable = "SLURM_JOB_NODELIST";

// Naming a host for each PE is the one way to get any placement from srun and mpirun.
void name_each_pes_host(LauncherCommand& launcher_command, const HostChoice& choice,
                        const char* list_option, const char* file_option) {
  std::vector<std::string> names;
  for (const size_t host : choice.layout.hosts_of_pes()) names.push_back(choice.hosts[host].name);
  const std::string list = fmt::to_string(fmt::join(names, ","));
  if (list.size() <= kLongestWord) return append(launcher_command.command, {list_option, list});
  launcher_command.host_file = std::move(names);
  append(launcher_command.command, {file_option, LauncherCommand::kHostFilePath});
}

// Left to itself, mpirun drops the domain from a host's name, and then cannot find the host again.
void keep_domains(Command& command, const char* flag, const char* parameter,
                  const HostChoice& choice) {
  const auto has_dot = [](const Host& host) { return host.name.find('.') != std::string::npos; };
  if (std::ranges::any_of(choice.hosts, has_dot)) append(command, {flag, parameter, "1"});
}

// Slurm's pmix plugin compares a host's index in the job with another's in the step, to decide
// which of the two connects. Unless the indices agree, neither may, and the first fence hangs.
void make_the_step_look_like_the_job(LauncherCommand& launcher_command, const HostChoice& choice) {
  std::set<std::string> used;
  for (const Host& host : choice.hosts) used.insert(host.name);
  std::vector<std::string> names;
  for (const Host& host : choice.slurms_hosts) {
    if (used.contains(host.name)) names.push_back(host.name);
  }
  if (names.empty() || names.back() == choice.slurms_hosts[names.size() - 1].name) return;
  launcher_command.variables.emplace_back(kSlurmHostsVariable,
                                          fmt::to_string(fmt::join(names, ",")));
  launcher_command.variables_to_restore.emplace_back(kSlurmHostsVariable,
                                                     std::getenv(kSlurmHostsVariable));
}

bool has_logins(const HostChoice& choice) {
  return !std::ranges::all_of(choice.hosts, &std::string::empty, &Host::user);
}

// mpirun accepts user names only in an ordinary hostfile, and then numbers this host's PEs first.
void list_logins(LauncherCommand& launcher_command, HostChoice& choice) {
  if (choice.layout.round_robin) {
    throw Error(
        "Open MPI cannot number PEs by node on hosts with user names; set User in ~/.ssh/config");
  }
  if (const auto here = std::ranges::find(choice.hosts, this_host(), &Host::name);
      here != choice.hosts.end()) {
    const auto count = choice.layout.counts.begin() + (here - choice.hosts.begin());
    std::rotate(choice.hosts.begin(), here, here + 1);
    std::rotate(choice.layout.counts.begin(), count, count + 1);
  }
  for (size_t i = 0; i < choice.hosts.size(); ++i) {
    const Host& host = choice.hosts[i];
    if (host.user.find('.') != std::string::npos) {
      throw Error("Open MPI cannot log in as {}, because of the dot; set User in ~/.ssh/config",
                  host.login());
    }
    launcher_command.host_file.push_back(
        fmt::format("{} slots={}", host.login(), choice.layout.counts[i]));
  }
  append(launcher_command.command, {"--hostfile", LauncherCommand::kHostFilePath});
}

void finish_for_mpirun(LauncherCommand& launcher_command, const Options& options,
                       const HostChoice& choice) {
  Command& command = launcher_command.command;
  append(command, {"-n", std::to_string(choice.n_pes()), "--bind-to", "none"});
  append(command, options.mpirun_flags);
  // oshrun lets root run a job on this host, and should do so whether or not the job uses MPI.
  if ((choice.local || options.allows_root) && geteuid() == 0) {
    command.emplace_back("--allow-run-as-root");
  }
  // These variables are passed by name, to keep their values out of the list of processes.
  Command inherited = {"PATH", "LD_LIBRARY_PATH"};
  append(inherited, options.inherited_variables);
  for (const std::string& name : inherited) {
    if (std::getenv(name.c_str()) != nullptr) append(command, {"-x", name});
  }
}

// A line of Hydra's hostfile takes the next PEs, and after the last line it starts again.
std::vector<std::string> hydras_lines(const HostChoice& choice) {
  const auto line = [&](size_t index, int pes) {
    const Host& host = choice.hosts[index];
    return fmt::format("{}:{}{}", host.name, pes, host.user.empty() ? "" : " user=" + host.user);
  };
  const Layout& layout = choice.layout;
  const bool even = std::ranges::is_sorted(layout.counts, std::greater()) &&
                    layout.counts.front() - layout.counts.back() <= 1;
  std::vector<std::string> lines;
  if (layout.round_robin && !even) {
    for (const size_t host : layout.hosts_of_pes()) lines.push_back(line(host, 1));
    return lines;
  }
  for (size_t host = 0; host < choice.hosts.size(); ++host) {
    lines.push_back(line(host, layout.round_robin ? 1 : layout.counts[host]));
  }
  return lines;
}

}  // namespace

LauncherCommand to_srun(std::string_view plugin, const Options& options, const HostChoice& choice) {
  LauncherCommand launcher_command;
  launcher_command.kind = LauncherKind::kSrun;
  // The step shares all of the allocation's CPUs, as a local job shares those of its host.
  launcher_command.command = {"srun",
                              fmt::format("--mpi={}", plugin),
                              "--quiet",
                              "--kill-on-bad-exit=1",
                              "--export=ALL",
                              "--input=0",
                              "--unbuffered",
                              "--overlap",
                              "--whole",
                              "--overcommit",
                              "--cpu-bind=none",
                              "--distribution=arbitrary"};
  // No --nodes: from 23.11 on srun refuses it beside this distribution, and counts the hosts
  // itself. Without --wait, a cluster's WaitTime would kill the PEs that still run after the first
  // has ended.
  const std::filesystem::path program = options.programs.front().command[0];
  append(launcher_command.command, {"--wait=0", "--job-name=" + program.filename().string(),
                                    fmt::format("--ntasks={}", choice.n_pes())});
  // These variables imply --exact and --verbose, which srun refuses beside --whole and --quiet.
  for (const char* variable : {"SLURM_EXACT", "SLURM_DEBUG"}) {
    if (std::getenv(variable) != nullptr) launcher_command.unset_variables.emplace_back(variable);
  }
  if (plugin == "pmix") make_the_step_look_like_the_job(launcher_command, choice);
  name_each_pes_host(launcher_command, choice, "--nodelist", "--nodelist");
  return launcher_command;
}

LauncherCommand to_open_mpi_4(const std::string& program, const Options& options,
                              HostChoice& choice) {
  LauncherCommand launcher_command;
  launcher_command.command = {program, "--mca", "ess_base_forward_signals", carrier_names(),
                              "--oversubscribe"};
  keep_domains(launcher_command.command, "--mca", "orte_keep_fqdn_hostnames", choice);
  if (!has_logins(choice)) {
    append(launcher_command.command, {"--mca", "rmaps", "seq"});
    name_each_pes_host(launcher_command, choice, "--host", "--hostfile");
  } else {
    append(launcher_command.command, {"--map-by", "slot"});
    list_logins(launcher_command, choice);
  }
  finish_for_mpirun(launcher_command, options, choice);
  return launcher_command;
}

LauncherCommand to_prrte(const std::string& program, const Options& options, HostChoice& choice) {
  LauncherCommand launcher_command;
  launcher_command.command = {program, "--forward-signals", carrier_names()};
  keep_domains(launcher_command.command, "--prtemca", "prte_keep_fqdn_hostnames", choice);
  launcher_command.command.emplace_back("--map-by");
  if (!has_logins(choice)) {
    append(launcher_command.command, {"seq:OVERSUBSCRIBE"});
    name_each_pes_host(launcher_command, choice, "--host", "--hostfile");
  } else {
    append(launcher_command.command, {"slot:OVERSUBSCRIBE"});
    list_logins(launcher_command, choice);
  }
  finish_for_mpirun(launcher_command, options, choice);
  return launcher_command;
}

// Hydra passes the whole environment on. Intel MPI's would also bind, and follow the scheduler.
LauncherCommand to_hydra(const std::string& program, const Options& options,
                         const HostChoice& choice) {
  LauncherCommand launcher_command;
  launcher_command.kind = LauncherKind::kHydra;
  launcher_command.variables = {
      {"HYDRA_BINDING", "none"}, {"I_MPI_PIN", "0"}, {"I_MPI_JOB_RESPECT_PROCESS_PLACEMENT", "0"}};
  launcher_command.host_file = hydras_lines(choice);
  launcher_command.command = {program, "-machinefile", LauncherCommand::kHostFilePath};
  append(launcher_command.command, options.hydra_flags);
  append(launcher_command.command, {"-n", std::to_string(choice.n_pes())});
  return launcher_command;
}

}  // namespace pgas::oshrun
