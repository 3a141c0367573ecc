// Every flag of oshrun: its own, and those of Open MPI's and Hydra's launchers.
#include "oshrun/cli/flags.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>

#include "bootstrap/local/control_block.hpp"
#include "core/config/settings.hpp"
#include "core/config/values.hpp"
#include "core/config/variable.hpp"
#include "core/error.hpp"

namespace pgas::oshrun {
namespace {

using Oversubscription = PlacementPolicy::Oversubscription;

constexpr double kLongestTimeout = 1e9;

// One use of a flag.
struct Use {
  std::string_view value() { return values.emplace_back(input.value()); }

  int count(std::string_view of_what = "PEs") {
    const std::string_view text = value();
    const int number = parse_integer(text).value_or(0);
    if (number >= 1) return number;
    throw Error("{} {:?} is not valid; it takes a number of {} from 1", flag, text, of_what);
  }

  int count_per_host() {
    const int number = count();
    if (number <= kMaxHostPes) return number;
    throw Error("{} {} is more than the {} PEs that a host can have", flag, number, kMaxHostPes);
  }

  Program& program() const { return options.programs.back(); }
  PlacementPolicy& placement() const { return options.placement; }

  std::string_view flag;
  Words& input;
  Options& options;
  std::vector<std::string_view> values;
};

// ---- Variables ----

void inherit(Use& use, std::string_view name) {
  if (std::getenv(std::string(name).c_str()) != nullptr) {
    use.options.inherited_variables.emplace_back(name);
  } else {
    fmt::print(stderr, "oshrun: warning: {} {}: no such variable is set\n", use.flag, name);
  }
}

// NAME or NAME=VALUE. A value that is given before the first program applies to all programs.
void export_variable(Use& use, std::string_view text) {
  const std::string_view name = name_in(text);
  if (name.empty())
    throw Error("{} {:?} is not valid; it takes NAME or NAME=VALUE", use.flag, text);
  if (name == text) return inherit(use, name);
  (use.options.programs.size() == 1 ? use.options.variables : use.program().variables)
      .emplace_back(name, text.substr(name.size() + 1));
}

// Hydra's NAME VALUE, or NAME=VALUE.
void assign(Use& use, Variables& variables) {
  const std::string_view text = use.value();
  const std::string_view name = name_in(text);
  if (name.empty()) throw Error("{} {:?} is not valid; it takes NAME VALUE", use.flag, text);
  variables.emplace_back(name, name == text ? use.value() : text.substr(name.size() + 1));
}

void inherit_list(Use& use) {
  for (const std::string_view name : split(use.value(), ',')) inherit(use, trimmed(name));
}

// A launcher's variables describe the job that oshrun runs in, and not the one that it starts.
void inherit_all(Use& use) {
  for (const std::string& variable : variables_starting_with({""})) {
    const std::string_view name = name_in(variable);
    if (!name.starts_with("PMI") && !name.starts_with("OMPI_") && !name.starts_with("OSHRUN_")) {
      use.options.inherited_variables.emplace_back(name);
    }
  }
}

// A flag that stands for a setting, and so reaches every host as settings do.
void add_setting(Use& use, const char* name, std::string_view text, const char* accepted) {
  const std::string value(text);
  try {
    read_settings([&](std::string_view asked) { return asked == name ? value.c_str() : nullptr; });
  } catch (const Error&) {
    throw Error("{} {:?} is not valid; it takes {}", use.flag, text, accepted);
  }
  use.options.variables.emplace_back(name, value);
}

// ---- Flags for other libraries ----

void note_as_foreign(Use& use) {
  use.options.foreign_flags.emplace_back(
      use.values.empty() ? std::string(use.flag) : fmt::format("{} {}", use.flag, use.values[0]));
}

// Some parameters are other spellings of flags. Open MPI reads the rest from the environment.
void set_mca_parameter(Use& use, std::string_view prefix) {
  const std::string_view name = use.value();
  const std::string_view value = use.value();
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz0123456789_";
  if (name.empty() || lowercase(name).find_first_not_of(kLetters) != std::string::npos) {
    throw Error("{} {:?} is not valid; it takes a parameter's name, and then its value", use.flag,
                name);
  }
  const auto act_as = [&](const char* flag, void (PlacementPolicy::*apply)(std::string_view)) {
    (use.placement().*apply)(value);
    use.options.flags_for_each_host.push_back(fmt::format("{}={}", flag, value));
  };
  if (name == "mca_base_env_list") {
    for (const std::string_view variable : split(value, ';')) export_variable(use, variable);
  } else if (name == "hwloc_base_binding_policy" || name == "hwloc_default_binding_policy") {
    act_as("--bind-to", &PlacementPolicy::bind_to);
  } else if (name == "rmaps_base_mapping_policy" || name == "rmaps_default_mapping_policy") {
    act_as("--map-by", &PlacementPolicy::map_by);
  } else {
    use.options.mca_variables.emplace_back(fmt::format("{}{}", prefix, name), value);
    note_as_foreign(use);
  }
}

void pass_on(Use& use, Command& flags) {
  flags.insert(flags.end(), {std::string(use.flag), std::string(use.value())});
  note_as_foreign(use);
}

// ---- The rest ----

void set_timeout(Use& use) {
  const std::string_view text = use.value();
  const std::string_view number = trimmed(text);
  double seconds = 0;
  const bool whole = std::from_chars(number.begin(), number.end(), seconds).ptr == number.end();
  const bool in_range = seconds > 0 && seconds <= kLongestTimeout;  // False for a NaN.
  if (!whole || !in_range) {
    throw Error("--timeout {:?} is not valid; it takes a number of seconds above 0", text);
  }
  use.options.timeout = std::chrono::duration<double>(seconds);
}

void set_debugged_pe(Use& use) {
  const std::string_view text = use.input.value_or("0");
  use.options.debugged_pe = parse_integer(text);
  if (use.options.debugged_pe.value_or(-1) >= 0) return;
  throw Error("{} {:?} is not valid; it takes the number of a PE", use.flag, text);
}

void set_directory(Use& use) {
  use.program().directory = use.value();
  if (use.program().directory.empty()) throw Error("{} needs a directory", use.flag);
}

void require_input_for_pe_0(Use& use) {
  if (trimmed(use.value()) == "0") return;
  throw Error("{} {} is not supported; standard input goes to PE 0", use.flag, use.values[0]);
}

// ---- The tables. A name may be typed after one dash or two. ----

struct Flag {
  std::string_view names;  // Apart by spaces.
  void (*apply)(Use&);
};

// The oshrun that the user has started acts on these.
constexpr auto kJobFlags = std::to_array<Flag>({
    {"n np c", [](Use& use) { use.program().n_pes = use.count(); }},
    {"host hosts H hostlist", [](Use& use) { use.program().hosts.add_list(use.value()); }},
    {"hostfile machinefile default-hostfile f",
     [](Use& use) { use.program().hosts.add_file(std::string(use.value())); }},
    {"ppn N npernode perhost",
     [](Use& use) { use.placement().pes_per_host = use.count_per_host(); }},
    {"pernode", [](Use& use) { use.placement().pes_per_host = 1; }},
    {"wdir wd", set_directory},

    {"x", [](Use& use) { export_variable(use, use.value()); }},
    {"genv", [](Use& use) { assign(use, use.options.variables); }},
    {"env", [](Use& use) { assign(use, use.program().variables); }},
    {"genvlist envlist", inherit_list},
    {"genvall envall", inherit_all},

    {"check", [](Use& use) { use.options.variables.emplace_back("PGAS_CHECK", "yes"); }},
    {"race",
     [](Use& use) { add_setting(use, "PGAS_RACE", use.input.value_or("yes"), "continue"); }},
    {"shuffle",
     [](Use& use) {
       add_setting(use, "PGAS_SHUFFLE", use.input.value_or("yes"), "a seed from 0 to 2147483647");
     }},
    {"profile",
     [](Use& use) { add_setting(use, "PGAS_PROFILE", use.value(), "the path of a file"); }},
    {"trace", [](Use& use) { add_setting(use, "PGAS_TRACE", use.value(), "the path of a file"); }},
    {"gdb", set_debugged_pe},
    {"timeout", set_timeout},
    {"stdin", require_input_for_pe_0},
    {"allow-run-as-root", [](Use& use) { use.options.allows_root = true; }},
    {"dry-run", [](Use& use) { use.options.dry_run = true; }},
    {"help h", [](Use& use) { use.options.action = Options::Action::kHelp; }},
    {"version V", [](Use& use) { use.options.action = Options::Action::kVersion; }},

    {"mca gmca omca", [](Use& use) { set_mca_parameter(use, "OMPI_MCA_"); }},
    {"prtemca", [](Use& use) { set_mca_parameter(use, "PRTE_MCA_"); }},
    {"pmixmca gpmixmca", [](Use& use) { set_mca_parameter(use, "PMIX_MCA_"); }},
    {"prefix launch-agent tune", [](Use& use) { pass_on(use, use.options.mpirun_flags); }},
    {"launcher launcher-exec bootstrap bootstrap-exec iface rmk demux",
     [](Use& use) { pass_on(use, use.options.hydra_flags); }},
    {"q quiet v verbose noprefix print-all-exitcodes display-allocation", note_as_foreign},
});

// Each host acts on these too.
constexpr auto kHostFlags = std::to_array<Flag>({
    {"map-by", [](Use& use) { use.placement().map_by(use.value()); }},
    {"bynode", [](Use& use) { use.placement().map_by("node"); }},
    {"byslot", [](Use& use) { use.placement().map_by("slot"); }},
    {"bycore", [](Use& use) { use.placement().map_by("core"); }},
    {"bysocket", [](Use& use) { use.placement().map_by("socket"); }},
    {"npersocket",
     [](Use& use) { use.placement().map_by(fmt::format("ppr:{}:socket", use.count_per_host())); }},
    {"rank-by", [](Use& use) { use.placement().rank_by(use.value()); }},
    {"bind-to", [](Use& use) { use.placement().bind_to(use.value()); }},
    {"bind-to-core", [](Use& use) { use.placement().bind_to("core"); }},
    {"bind-to-socket", [](Use& use) { use.placement().bind_to("socket"); }},
    {"cpus-per-task cpus-per-proc cpus-per-rank",
     [](Use& use) { use.placement().cpus_per_pe = std::min(use.count("cores"), CPU_SETSIZE); }},
    {"use-hwthread-cpus", [](Use& use) { use.placement().counts_hardware_threads = true; }},
    {"oversubscribe",
     [](Use& use) { use.placement().oversubscription = Oversubscription::kAllowed; }},
    {"nooversubscribe",
     [](Use& use) { use.placement().oversubscription = Oversubscription::kRefused; }},
    {"report-bindings display-map", [](Use& use) { use.options.reports_bindings = true; }},

    {"tag-output l prepend-rank", [](Use& use) { use.options.output.tag_lines = true; }},
    {"merge-stderr-to-stdout", [](Use& use) { use.options.output.merges_streams = true; }},
    {"output-filename", [](Use& use) { use.options.output.set_directory(use.value()); }},
    {"outfile-pattern", [](Use& use) { use.options.output.set_pattern(0, use.flag, use.value()); }},
    {"errfile-pattern", [](Use& use) { use.options.output.set_pattern(1, use.flag, use.value()); }},
});

struct Refusal {
  std::string_view names;
  std::string_view advice;
};

// Ignoring any of these would run another job than the one that was asked for.
constexpr auto kRefusals = std::to_array<Refusal>({
    {"rankfile rf cpu-set cpu-list slot-list",
     "use --map-by and --bind-to, or confine the job with taskset"},
    {"app configfile", "put the programs on the command line, with colons between them"},
    {"enable-recovery disable-auto-cleanup continuous", "a job ends when one of its PEs fails"},
    {"genvnone envnone", "put `env -i` before the program"},
    {"nolocal", "name the other hosts with --host"},
    {"preload-binary preload-files s", "every host needs the files at the same paths"},
    {"output timestamp-output prepend-pattern xml xterm", "use --tag-output or --output-filename"},
    {"debug debugger tv", "use --gdb, or put a debugger before the program"},
});

const auto* find_in(const auto& table, std::string_view name) {
  const auto found = std::ranges::find_if(
      table, [&](const auto& row) { return std::ranges::count(split(row.names, ' '), name) != 0; });
  return found != table.end() ? &*found : nullptr;
}

}  // namespace

void apply_flag(std::string_view spelling, Words& input, Options& options) {
  const std::string_view name = spelling.substr(spelling.starts_with("--") ? 2 : 1);
  Use use{spelling, input, options, {}};
  if (const Flag* flag = find_in(kJobFlags, name)) return flag->apply(use);
  if (const Flag* flag = find_in(kHostFlags, name)) {
    flag->apply(use);
    options.flags_for_each_host.emplace_back(spelling);
    for (const std::string_view value : use.values) options.flags_for_each_host.emplace_back(value);
  } else if (const Refusal* refusal = find_in(kRefusals, name)) {
    throw Error("{} is not supported; {}", spelling, refusal->advice);
  } else {
    throw Error("unknown option {:?}; see oshrun --help", spelling);
  }
}

}  // namespace pgas::oshrun
