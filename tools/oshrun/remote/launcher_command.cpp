#include "oshrun/remote/launcher_command.hpp"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "core/config/values.hpp"
#include "core/config/variable.hpp"
#include "core/error.hpp"
#include "oshrun/remote/dialects.hpp"
#include "oshrun/wrapper/pe_wrapper.hpp"

namespace pgas::oshrun {
namespace {

// Names the one program that oshrun is to hand jobs to.
constexpr const char* kLauncherVariable = "OSHRUN_LAUNCHER";

// By its path, as Open MPI has an oshrun too.
std::string own_path() { return std::filesystem::read_symlink("/proc/self/exe"); }

// The arguments that follow the hosts and counts on the command line of an oshrun that starts PEs.
Command program_and_its_options(const Options& options, const Variables& restored = {}) {
  Command words;
  const auto add_variables = [&](const char* flag, const Variables& variables) {
    for (const auto& [name, value] : variables)
      append(words, {flag, fmt::format("{}={}", name, value)});
  };
  for (const std::string& setting : setting_variables()) append(words, {"-x", setting});
  add_variables("-x", restored);
  add_variables("-x", options.mca_variables);
  add_variables("-x", options.variables);
  append(words, options.flags_for_each_host);
  for (const Program& program : options.programs) {
    if (&program != &options.programs.front()) words.emplace_back(":");
    if (options.programs.size() > 1) append(words, {"-n", std::to_string(*program.n_pes)});
    add_variables("-env", program.variables);
    if (!program.directory.empty()) append(words, {"--wdir", program.directory});
    if (program.command[0].starts_with('-') || std::ranges::count(program.command, ":") != 0) {
      words.emplace_back("--");
    }
    append(words, program.command);
  }
  return words;
}

// MPICH speaks PMI, and Open MPI only PMIx. With neither, PMIx goes first as it scales better.
bool prefers_pmi(LinkedMpi mpi) { return mpi == LinkedMpi::kMpich || PGAS_HAS_PMIX == 0; }

std::optional<LauncherCommand> to_slurm(const Options& options, const HostChoice& choice,
                                        LinkedMpi mpi) {
  const std::string offered = output_of({"srun", "--mpi=list"}).value_or("");
  const bool has_pmix = PGAS_HAS_PMIX != 0 && offered.find("pmix") != std::string::npos;
  const bool has_pmi2 = mpi != LinkedMpi::kOpenMpi && offered.find("pmi2") != std::string::npos;
  if (has_pmi2 &&
      (!has_pmix || prefers_pmi(mpi) || lowercase(trimmed(value_of("SLURM_MPI_TYPE"))) == "pmi2")) {
    return to_srun("pmi2", options, choice);
  }
  return has_pmix ? std::optional(to_srun("pmix", options, choice)) : std::nullopt;
}

enum class Product { kOpenMpi4, kPrrte, kHydra };

// Open MPI 5's mpirun is PRRTE's.
std::optional<Product> product_of(std::string_view version) {
  const auto has = [&](std::string_view name) { return version.find(name) != std::string::npos; };
  if (has("HYDRA") || has("Intel(R) MPI")) return Product::kHydra;
  if (PGAS_HAS_PMIX == 0) return std::nullopt;
  if (has("(PRRTE)")) return Product::kPrrte;
  for (const std::string_view name : {"(Open MPI) ", "(OpenRTE) "}) {
    if (!has(name)) continue;
    const auto major =
        parse_integer(split(version.substr(version.find(name) + name.size()), '.')[0]);
    if (major >= 4) return major == 4 ? Product::kOpenMpi4 : Product::kPrrte;
  }
  return std::nullopt;
}

// Where several MPIs are installed, Debian gives each launcher a suffix.
LauncherCommand to_installed_mpirun(const Options& options, HostChoice& choice, LinkedMpi mpi) {
  // Open MPI 5 and PRRTE do not even print their version unless HOME is set.
  if (const passwd* user = std::getenv("HOME") == nullptr ? getpwuid(geteuid()) : nullptr) {
    set_variable("HOME", user->pw_dir);
  }
  const std::string named(trimmed(value_of(kLauncherVariable)));
  const Command candidates =
      named.empty() ? Command{"mpirun", "prterun", "mpirun.openmpi", "mpiexec.hydra", "mpiexec"}
                    : Command{named};
  std::optional<std::pair<std::string, Product>> found;
  std::string passed_over;
  for (const std::string& program : candidates) {
    const std::optional<std::string> version = output_of({program, "--version"});
    const std::optional<Product> product = version ? product_of(*version) : std::nullopt;
    if (version && !product) {
      passed_over =
          fmt::format(" ({} is none that pgas can use: {:?})", program, split(*version, '\n')[0]);
    }
    const bool is_preferred = product && (product == Product::kHydra) == prefers_pmi(mpi);
    if (is_preferred || (product && !found)) found.emplace(program, *product);
    if (is_preferred) break;
  }
  if (!found && !named.empty()) {
    throw Error("{} {:?} is neither srun in a Slurm allocation, nor an MPI's launcher that runs{}",
                kLauncherVariable, named, passed_over);
  }
  if (!found) {
    throw NoLauncher("a job on other hosts needs a launcher{}; install MPICH{}{}", passed_over,
                     PGAS_HAS_PMIX != 0 ? ", Open MPI 4 or later, or PRRTE" : "",
                     choice.in_slurm() ? ", or Slurm's pmi2 plugin" : "");
  }
  const auto& [program, product] = *found;
  if (product == Product::kHydra) return to_hydra(program, options, choice);
  return (product == Product::kPrrte ? to_prrte : to_open_mpi_4)(program, options, choice);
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

LauncherCommand LauncherCommand::plan(const Options& options, HostChoice choice, LinkedMpi mpi) {
  const std::string named(trimmed(value_of(kLauncherVariable)));
  std::optional<LauncherCommand> planned;
  if (choice.in_slurm() && (named.empty() || named == "srun"))
    planned = to_slurm(options, choice, mpi);
  if (!planned) planned = to_installed_mpirun(options, choice, mpi);
  // An outer job's variables would lead a PE to that job's launcher.
  if (planned->kind != LauncherKind::kMpirun && std::getenv("PMIX_NAMESPACE") != nullptr) {
    planned->unset_variables.emplace_back("PMIX_NAMESPACE");
  }
  if (planned->kind == LauncherKind::kMpirun) planned->variables = options.mca_variables;
  planned->command.push_back(own_path());
  append(planned->command,
         PeWrapperArgs::to_words(planned->kind, choice.layout,
                                 program_and_its_options(options, planned->variables_to_restore)));
  return *planned;
}

std::string LauncherCommand::for_shell(const Options& options) const {
  Command whole;
  if (!unset_variables.empty() || !variables.empty()) whole.emplace_back("env");
  for (const std::string& name : unset_variables) append(whole, {"-u", name});
  for (const auto& [name, value] : variables) whole.push_back(fmt::format("{}={}", name, value));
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
  if (options.debugged_pe) command.push_back(fmt::format("--gdb={}", *options.debugged_pe));
  append(command, program_and_its_options(options));
  return shell_line(command);
}

}  // namespace pgas::oshrun
