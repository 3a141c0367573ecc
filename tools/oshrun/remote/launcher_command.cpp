#include "oshrun/remote/launcher_command.hpp"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "core/bytes.hpp"
#include "core/config/values.hpp"
#include "core/config/variable.hpp"
#include "core/error.hpp"
#include "oshrun/local/signals.hpp"
#include "oshrun/wrapper/pe_wrapper.hpp"

namespace pgas::oshrun {
namespace {

// Half of what the kernel allows in one argument.
constexpr size_t kLongestWord = 64 * kKiB;

void append(Command& command, const Command& more) {
  command.insert(command.end(), more.begin(), more.end());
}

// By its path, as Open MPI has an oshrun too.
std::string own_path() { return std::filesystem::read_symlink("/proc/self/exe"); }

// The arguments that follow the hosts and counts on the command line of an oshrun that starts PEs.
Command program_and_its_options(const Options& options) {
  Command words;
  const auto add_variables = [&](const auto& variables) {
    for (const auto& [name, value] : variables)
      append(words, {"-x", fmt::format("{}={}", name, value)});
  };
  for (const std::string& setting : setting_variables()) append(words, {"-x", setting});
  add_variables(options.variables);
  if (options.binding != Binding::kShare) {
    append(words, {"--bind-to", options.binding == Binding::kCore ? "core" : "none"});
  }
  if (options.tag_output) words.emplace_back("--tag-output");
  for (const Program& program : options.programs) {
    if (&program != &options.programs.front()) words.emplace_back(":");
    if (options.programs.size() > 1) append(words, {"-n", std::to_string(*program.n_pes)});
    add_variables(program.variables);
    if (program.command[0].starts_with('-') || std::ranges::count(program.command, ":") != 0) {
      words.emplace_back("--");
    }
    append(words, program.command);
  }
  return words;
}

// Naming a host for each PE is the one way to get any placement from srun and mpirun.
void name_each_pes_host(LauncherCommand& launcher_command, const HostChoice& choice,
                        const char* list_option, const char* file_option) {
  std::vector<std::string> names;
  for (size_t i = 0; i < choice.hosts.size(); ++i) {
    names.insert(names.end(), static_cast<size_t>(choice.layout.counts[i]), choice.hosts[i].name);
  }
  const std::string list = fmt::to_string(fmt::join(names, ","));
  if (list.size() <= kLongestWord) return append(launcher_command.command, {list_option, list});
  launcher_command.host_file = std::move(names);
  append(launcher_command.command, {file_option, LauncherCommand::kHostFilePath});
}

LauncherCommand to_srun(const Options& options, const HostChoice& choice) {
  LauncherCommand launcher_command;
  launcher_command.is_srun = true;
  // The step shares all of the allocation's CPUs, as a local job shares those of its host.
  launcher_command.command = {
      "srun",         "--mpi=pmix",   "--quiet",         "--kill-on-bad-exit=1",
      "--export=ALL", "--input=0",    "--unbuffered",    "--overlap",
      "--whole",      "--overcommit", "--cpu-bind=none", "--distribution=arbitrary"};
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
  name_each_pes_host(launcher_command, choice, "--nodelist", "--nodelist");
  return launcher_command;
}

bool has_logins(const HostChoice& choice) {
  return !std::ranges::all_of(choice.hosts, &std::string::empty, &Host::user);
}

// mpirun accepts user names only in an ordinary hostfile, and then numbers this host's PEs first.
void list_logins(LauncherCommand& launcher_command, HostChoice& choice) {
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

LauncherCommand to_open_mpi_4(const char* program, HostChoice& choice) {
  LauncherCommand launcher_command;
  launcher_command.command = {program, "--mca", "ess_base_forward_signals", carrier_names(),
                              "--oversubscribe"};
  if (!has_logins(choice)) {
    append(launcher_command.command, {"--mca", "rmaps", "seq"});
    name_each_pes_host(launcher_command, choice, "--host", "--hostfile");
  } else {
    append(launcher_command.command, {"--map-by", "slot"});
    list_logins(launcher_command, choice);
  }
  return launcher_command;
}

LauncherCommand to_prrte(const char* program, HostChoice& choice) {
  LauncherCommand launcher_command;
  launcher_command.command = {program, "--forward-signals", carrier_names(), "--map-by"};
  if (!has_logins(choice)) {
    append(launcher_command.command, {"seq:OVERSUBSCRIBE"});
    name_each_pes_host(launcher_command, choice, "--host", "--hostfile");
  } else {
    append(launcher_command.command, {"slot:OVERSUBSCRIBE"});
    list_logins(launcher_command, choice);
  }
  return launcher_command;
}

// Debian names Open MPI's launcher mpirun.openmpi when MPICH provides mpirun.
LauncherCommand to_installed_mpirun(HostChoice& choice) {
  constexpr std::string_view kOpenMpi = "(Open MPI) ";
  // Open MPI 5 and PRRTE do not even print their version unless HOME is set.
  if (const passwd* user = std::getenv("HOME") == nullptr ? getpwuid(geteuid()) : nullptr) {
    set_variable("HOME", user->pw_dir);
  }
  std::string passed_over;
  for (const char* program : {"mpirun", "prterun", "mpirun.openmpi"}) {
    const std::optional<std::string> version = output_of({program, "--version"});
    if (!version) continue;
    if (version->find("(PRRTE)") != std::string::npos) return to_prrte(program, choice);
    for (const std::string_view product : {kOpenMpi, std::string_view("(OpenRTE) ")}) {
      const size_t found = version->find(product);
      if (found == std::string::npos) continue;
      const auto major = parse_integer(split(version->substr(found + product.size()), '.')[0]);
      if (major == 4) return to_open_mpi_4(program, choice);
      if (major > 4) return to_prrte(program, choice);
    }
    passed_over = fmt::format(" (the {} on PATH is none: {:?})", program, split(*version, '\n')[0]);
  }
  throw NoLauncher(
      "a job on other hosts needs a PMIx launcher{}; install Open MPI 4 or later (on Debian, "
      "openmpi-bin) or PRRTE{}",
      passed_over, choice.in_allocation ? ", or Slurm's pmix plugin" : "");
}

LauncherCommand to_mpirun(const Options& options, HostChoice& choice) {
  LauncherCommand launcher_command = to_installed_mpirun(choice);
  append(launcher_command.command, {"-n", std::to_string(choice.n_pes()), "--bind-to", "none"});
  // oshrun lets root run a job on this host, and should do so whether or not the job uses MPI.
  if (choice.local && geteuid() == 0) launcher_command.command.emplace_back("--allow-run-as-root");
  // These variables are passed by name, to keep their values out of the list of processes.
  Command inherited = {"PATH", "LD_LIBRARY_PATH"};
  append(inherited, options.inherited_variables);
  for (const std::string& name : inherited) {
    if (std::getenv(name.c_str()) != nullptr) append(launcher_command.command, {"-x", name});
  }
  return launcher_command;
}

bool srun_has_pmix() {
  return output_of({"srun", "--mpi=list"}).value_or("").find("pmix") != std::string::npos;
}

std::string quoted(std::string_view word) {
  constexpr std::string_view kPlain = "abcdefghijklmnopqrstuvwxyz0123456789%+,-./:=@_";
  if (!word.empty() && lowercase(word).find_first_not_of(kPlain) == std::string::npos) {
    return std::string(word);
  }
  return fmt::format("'{}'", fmt::join(split(word, '\''), R"('\'')"));
}

std::string shell_line(Command command) {
  for (std::string& word : command) word = quoted(std::string_view(word));
  return fmt::to_string(fmt::join(command, " "));
}

}  // namespace

LauncherCommand LauncherCommand::plan(const Options& options, HostChoice choice) {
  LauncherCommand launcher_command = choice.in_allocation && srun_has_pmix()
                                         ? to_srun(options, choice)
                                         : to_mpirun(options, choice);
  launcher_command.command.push_back(own_path());
  append(launcher_command.command, PeWrapperArgs::to_words(launcher_command.is_srun, choice.layout,
                                                           program_and_its_options(options)));
  return launcher_command;
}

std::string LauncherCommand::for_shell(const Options& options) const {
  Command whole;
  for (const std::string& variable : unset_variables) append(whole, {"env", "-u", variable});
  append(whole, command);
  std::string line = shell_line(whole);
  if (options.timeout) {
    line = fmt::format("timeout --foreground {} {}", options.timeout->count(), line);
  }
  if (host_file.empty()) return line;
  // Launchers read the file twice, so a pipe will not do.
  return fmt::format(R"((f=$(mktemp) && printf '%s\n' {} >"$f" && exec 3<"$f" && rm "$f" && {}))",
                     shell_line(host_file), line);
}

std::string local_job_for_shell(const Options& options, int n_pes) {
  Command command = {own_path(), "--host", "localhost"};
  if (options.programs.size() == 1) append(command, {"-n", std::to_string(n_pes)});
  if (options.timeout) append(command, {"--timeout", fmt::to_string(options.timeout->count())});
  append(command, program_and_its_options(options));
  return shell_line(command);
}

}  // namespace pgas::oshrun
