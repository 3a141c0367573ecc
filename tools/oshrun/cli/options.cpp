#include "oshrun/cli/options.hpp"

#include <algorithm>
#include <charconv>
#include <climits>
#include <cstdlib>
#include <ranges>

#include "bootstrap/local/control_block.hpp"
#include "core/config/report_files.hpp"
#include "core/config/settings.hpp"
#include "core/config/values.hpp"
#include "core/error.hpp"

namespace pgas::oshrun {
namespace {

constexpr double kLongestTimeout = 1e9;

int parse_pes(std::string_view option, std::string_view text) {
  const int count = parse_integer(text).value_or(0);
  if (count < 1) throw Error("{} {:?} is not valid; it takes a number of PEs from 1", option, text);
  return count;
}

int parse_pes_per_host(std::string_view option, std::string_view text) {
  const int count = parse_pes(option, text);
  if (count > kMaxHostPes) {
    throw Error("{} {} is more than the {} PEs that a host can have", option, count, kMaxHostPes);
  }
  return count;
}

Binding parse_binding(std::string_view text) {
  const std::string word = lowercase(trimmed(text));
  if (word == "core") return Binding::kCore;
  if (word == "none") return Binding::kNone;
  throw Error("--bind-to {:?} is not valid; it takes core or none", text);
}

std::chrono::duration<double> parse_timeout(std::string_view text) {
  const std::string_view number = trimmed(text);
  double seconds = 0;
  const bool whole = std::from_chars(number.begin(), number.end(), seconds).ptr == number.end();
  if (whole && seconds > 0 && seconds <= kLongestTimeout)
    return std::chrono::duration<double>(seconds);
  throw Error("--timeout {:?} is not valid; it takes a number of seconds above 0", text);
}

// A value that is given before the first program applies to all programs.
void add_variable(Options& options, std::string_view text) {
  const size_t equals = text.find('=');
  const std::string name(text.substr(0, equals));
  if (name.empty()) throw Error("-x {:?} is not valid; it takes NAME or NAME=VALUE", text);
  if (equals != std::string_view::npos) {
    (options.programs.size() == 1 ? options.variables : options.programs.back().variables)
        .emplace_back(name, text.substr(equals + 1));
  } else if (std::getenv(name.c_str()) == nullptr) {
    fmt::print(stderr, "oshrun: warning: -x {}: no such variable is set\n", name);
  } else {
    options.inherited_variables.push_back(name);
  }
}

// A flag that stands for a setting, and so reaches every host as settings do.
void add_setting(Options& options, std::string_view option, const char* name, std::string_view text,
                 const char* accepted) {
  const std::string value(text);
  try {
    read_settings([&](std::string_view asked) { return asked == name ? value.c_str() : nullptr; });
  } catch (const Error&) {
    throw Error("{} {:?} is not valid; it takes {}", option, text, accepted);
  }
  options.variables.emplace_back(name, value);
}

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

// Walks over the options, which take their value as the next word or after an equals sign.
class Words {
 public:
  explicit Words(std::span<char* const> words) : rest_(words) {}

  std::optional<std::string_view> next_option() {
    if (attached_) throw Error("{} takes no value", option_);
    if (rest_.empty() || rest_.front()[0] != '-') return std::nullopt;
    option_ = take();
    if (option_ == "--") {
      past_dashes_ = true;
      return std::nullopt;
    }
    if (const size_t equals = option_.find('='); equals != std::string_view::npos) {
      attached_ = option_.substr(equals + 1);
      option_ = option_.substr(0, equals);
    }
    return option_;
  }

  std::string_view value() {
    if (attached_) return *std::exchange(attached_, std::nullopt);
    if (rest_.empty()) throw Error("{} needs a value", option_);
    return take();
  }

  // For an option whose value may be left out, and so cannot be the next word.
  std::string_view value_or(std::string_view otherwise) { return attached_ ? value() : otherwise; }

  // Takes the words up to a colon that starts another part, if there is one.
  Command command() {
    Command words;
    while (!rest_.empty() && (past_dashes_ || rest_.front() != std::string_view(":"))) {
      past_dashes_ |= words.emplace_back(take()) == "--";
    }
    return words;
  }

  bool next_part() { return !rest_.empty() && !take().empty(); }

 private:
  std::string_view take() { return std::exchange(rest_, rest_.subspan(1)).front(); }

  std::span<char* const> rest_;
  std::string_view option_;
  std::optional<std::string_view> attached_;
  bool past_dashes_ = false;
};

void parse_part(Words& input, Options& options) {
  using Action = Options::Action;
  Program& program = options.programs.emplace_back();
  bool has_list = false;
  bool has_file = false;
  while (const auto option = input.next_option()) {
    if (option == "-n" || option == "-np" || option == "--np") {
      program.n_pes = parse_pes(*option, input.value());
    } else if (option == "--host" || option == "--hosts" || option == "-host" ||
               option == "-hosts" || option == "-H") {
      program.hosts.add_list(input.value());
      has_list = true;
    } else if (option == "--hostfile" || option == "-hostfile" || option == "--machinefile" ||
               option == "-machinefile" || option == "-f") {
      program.hosts.add_file(std::string(input.value()));
      has_file = true;
    } else if (option == "--ppn" || option == "-ppn") {
      options.pes_per_host = parse_pes_per_host(*option, input.value());
    } else if (option == "--dry-run") {
      options.dry_run = true;
    } else if (option == "-x") {
      add_variable(options, input.value());
    } else if (option == "--bind-to") {
      options.binding = parse_binding(input.value());
    } else if (option == "--timeout") {
      options.timeout = parse_timeout(input.value());
    } else if (option == "--check") {
      options.variables.emplace_back("PGAS_CHECK", "yes");
    } else if (option == "--shuffle") {
      add_setting(options, *option, "PGAS_SHUFFLE", input.value_or("yes"),
                  "a seed from 0 to 2147483647");
    } else if (option == "--profile") {
      add_setting(options, *option, "PGAS_PROFILE", input.value(), "the path of a file");
    } else if (option == "--trace") {
      add_setting(options, *option, "PGAS_TRACE", input.value(), "the path of a file");
    } else if (option == "--tag-output") {
      options.tag_output = true;
    } else if (option == "--help" || option == "-h") {
      options.action = Action::kHelp;
    } else if (option == "--version" || option == "-V") {
      options.action = Action::kVersion;
    } else {
      throw Error("unknown option {:?}; see oshrun --help", *option);
    }
  }
  // mpirun treats --host as a filter on --hostfile, so adding up the two would surprise its users.
  if (has_list && has_file) throw Error("give either --host or --hostfile, not both");
  program.command = input.command();
}

void require_complete(const std::vector<Program>& programs) {
  constexpr std::string_view kAdvice = "a colon starts another program, unless -- comes before it";
  const bool hosts_for_each = std::ranges::any_of(
      programs | std::views::drop(1), [](const Program& it) { return !it.hosts.hosts().empty(); });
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
Runs an OpenSHMEM program on this host, on the hosts named, or in the present Slurm allocation.

  -n N, -np N          start N PEs (default: one for each core, within any CPU quota, or one for
                       each slot of the hosts)
  --host A,B:4,...     run on these hosts, which have one slot unless a number follows
  --hostfile FILE      run on the hosts in FILE, with lines such as "A", "A:4" or "A slots=4"
  --ppn N              put N PEs on each host
  -x NAME[=VALUE]      set a variable for the PEs, or pass it to other hosts
  --bind-to core|none  bind each PE to one core, or not at all
                       (default: to its share of the cores, if there are enough)
  --timeout SECONDS    end the job after this long, with status 124
  --tag-output         start each line of output with its PE's number
  --check              stop at the first misuse or deadlock, and say where it is
  --shuffle[=SEED]     deliver puts late and out of order, to expose a missing fence or quiet
  --profile FILE.html  write a page that shows the job's traffic, and where its time goes
  --trace FILE.json    write a trace of each PE's calls, for Perfetto
  --dry-run            print the command that would run the job
  --version            print the version
  --help               print this help

Programs that are parted by colons run as one job, and each needs its own -n. After --, a colon is
the program's.

Standard input goes to PE 0. The exit status is 0 if all PEs end well, and otherwise that of the
first to fail, or 128 plus the signal that killed it.

Other hosts are reached through Slurm's srun, Open MPI's mpirun or PRRTE's prterun, and need pgas
and the program at the same paths. They get PATH, LD_LIBRARY_PATH, the variables of -x, and all that
start with SHMEM_, SMA_, PGAS_ or UCX_. PEs on this host inherit every variable.
)";
}

}  // namespace pgas::oshrun
