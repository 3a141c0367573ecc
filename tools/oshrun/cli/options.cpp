#include "oshrun/cli/options.hpp"

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <filesystem>

#include "core/config/report_files.hpp"
#include "core/config/settings.hpp"
#include "core/error.hpp"
#include "oshrun/cli/flags.hpp"

namespace pgas::oshrun {
namespace {

// The PGAS_PROFILE and PGAS_TRACE that the PEs will find in their environment.
Settings reports_of(const Options& options) {
  return read_settings([&](std::string_view name) -> const char* {
    if (name != "PGAS_PROFILE" && name != "PGAS_TRACE") return nullptr;
    const char* path = std::getenv(std::string(name).c_str());
    for (const auto& [given, value] : options.variables) {
      if (given == name) path = value.c_str();
    }
    return path;
  });
}

// PE 0 writes the reports, and with --wdir would take a relative path from another directory.
void anchor_reports(Options& options) {
  if (options.programs.front().directory.empty()) return;
  const Settings reports = reports_of(options);
  for (const auto& [name, path] :
       {std::pair("PGAS_PROFILE", reports.profile), std::pair("PGAS_TRACE", reports.trace)}) {
    if (path) options.variables.emplace_back(name, std::filesystem::absolute(*path));
  }
}

void parse_part(Words& input, Options& options) {
  options.programs.emplace_back();
  while (const auto flag = input.next_option()) apply_flag(*flag, input, options);
  options.programs.back().command = input.command();
}

void require_complete(const std::vector<Program>& programs) {
  constexpr std::string_view kAdvice = "a colon starts another program, unless -- comes before it";
  const bool hosts_for_each =
      std::ranges::any_of(programs.begin() + 1, programs.end(),
                          [](const Program& it) { return !it.hosts.hosts().empty(); });
  int64_t pes = 0;
  for (const Program& program : programs) {
    if (programs.size() == 1 && program.command.empty()) {
      throw Error("no program to run; see oshrun --help");
    }
    if (program.command.empty()) throw Error("a part of the line has no program; {}", kAdvice);
    if (programs.size() > 1 && !program.n_pes) {
      throw Error("{:?} needs a -n of its own; {}", program.command[0], kAdvice);
    }
    if (hosts_for_each && program.hosts.hosts().empty()) {
      throw Error("{:?} has no hosts; name them for each program, or for the first alone",
                  program.command[0]);
    }
    pes += program.n_pes.value_or(0);
    if (pes > INT_MAX) throw Error("the programs have too many PEs");
  }
}

}  // namespace

Options Options::parse(std::span<char* const> words) {
  Options options;
  Words input(words);
  do {
    parse_part(input, options);
  } while (input.next_part());
  if (options.action != Action::kRun) return options;
  require_complete(options.programs);
  anchor_reports(options);
  if (!options.dry_run) require_writable_reports(reports_of(options));
  return options;
}

const Program& Options::program_of(int pe) const {
  for (const Program& program : programs) {
    if (pe < program.n_pes.value_or(INT_MAX)) return program;
    pe -= *program.n_pes;
  }
  return programs.back();
}

std::string_view usage() noexcept {
  return R"(Usage: oshrun [OPTION]... PROGRAM [ARGUMENT]... [: -n N PROGRAM [ARGUMENT]...]...
Runs an OpenSHMEM program on this host, on the hosts named, or in the present allocation of Slurm,
PBS, LSF or Grid Engine.

  -n N, -np N          start N PEs (default: one for each core, within any CPU quota, or one for
                       each slot of the hosts)
  --host A,B:4,...     run on these hosts, which have one slot unless a number follows
  --hostfile FILE      run on the hosts in FILE, with lines such as "A", "A:4" or "A slots=4"
  --ppn N, -N N        put N PEs on each host
  --map-by PART[:PE=N] deal the PEs by slot, node, socket, numa or core, with N cores for each
  -x NAME[=VALUE]      set a variable for the PEs, or pass it to other hosts
  --wdir DIRECTORY     start the PEs in this directory
  --bind-to PART|none  bind each PE to one hwthread, core, numa node or socket, or not at all
                       (default: to its share of the cores, if there are enough)
  --report-bindings    say on which host and CPUs each PE runs
  --timeout SECONDS    end the job after this long, with status 124, and say where each PE waits
  --tag-output         start each line of output with its PE's number
  --output-filename D  also write each PE's output to D/1/rank.N/stdout and stderr
  --check              stop at the first misuse, deadlock or crash, and say where it is
  --race[=continue]    stop at the first data race, or go on and report each pair of lines once
  --gdb[=PE]           run this PE under gdb, which gets standard input (default: PE 0)
  --shuffle[=SEED]     deliver puts late and out of order, to expose a missing fence or quiet
  --profile FILE.html  write a page that shows the job's traffic, and where its time goes
  --trace FILE.json    write a trace of each PE's calls, for Perfetto
  --dry-run            print the command that would run the job
  --version            print the version
  --help               print this help

The usual flags of Open MPI's oshrun and of MPICH's mpiexec work too; `man oshrun` lists them.

Programs that are parted by colons run as one job, and each needs its own -n. After --, a colon is
the program's.

Standard input goes to PE 0. The exit status is 0 if all PEs end well, and otherwise that of the
first to fail, or 128 plus the signal that killed it.

Other hosts are reached through Slurm's srun, Open MPI's mpirun, PRRTE's prterun or MPICH's mpiexec,
and need pgas and the program at the same paths. They get PATH, LD_LIBRARY_PATH, the variables of
-x, and all that start with SHMEM_, SMA_, PGAS_, UCX_ or FI_. PEs on this host inherit all variables.
)";
}

}  // namespace pgas::oshrun
