#include "oshrun/local/launch.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "core/config/variable.hpp"
#include "core/error.hpp"
#include "oshrun/local/binding.hpp"
#include "oshrun/local/debugger.hpp"

namespace pgas::oshrun {
namespace {

constexpr rlim_t kDescriptorsPerPe = 2;
constexpr rlim_t kOtherDescriptors = 24;

}  // namespace

void set_job_variables(const Options& options, int n_pes) {
  for (const auto& [name, value] : options.mca_variables) set_variable(name, value);
  for (const auto& [name, value] : options.variables) set_variable(name, value);
  set_variable(kPeCountVariable, std::to_string(n_pes));
  // Clears the variables of any outer job from which this oshrun was started.
  for (const char* variable : {kPeVariable, kControlVariable, kJoinedVariable}) unsetenv(variable);
}

std::vector<std::string> variables_to_keep() {
  std::vector<std::string> variables = variables_starting_with({"OSHRUN_", "PMIX_", "PMI_"});
  std::ranges::copy(setting_variables(), std::back_inserter(variables));
  return variables;
}

void take_slot(ControlBlock::PeSlot& slot, const Program& program) {
  slot.spawned = getpid();
  for (const auto& [name, value] : program.variables) set_variable(name, value);
}

void read_no_input() noexcept {
  const File nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  dup2(nothing.get(), STDIN_FILENO);
}

void redirect_output(const std::array<File, 2>& output) noexcept {
  dup2(output[0].get(), STDOUT_FILENO);
  dup2(output[1].get(), STDERR_FILENO);
}

rlimit raise_descriptor_limit() {
  rlimit original{};
  checked(getrlimit(RLIMIT_NOFILE, &original), "read `ulimit -n`");
  const rlimit raised{original.rlim_max, original.rlim_max};
  checked(setrlimit(RLIMIT_NOFILE, &raised), "raise `ulimit -n`");
  return original;
}

Launcher::Launcher(const Options& options, int n_pes, const Signals& signals)
    : options_(options),
      signals_(signals),
      n_pes_(n_pes),
      cpus_(cpus_of_pes(options.placement, n_pes)) {
  const rlim_t most = original_descriptors_.rlim_max;
  const rlim_t per_pe = options.output.has_files() ? 2 * kDescriptorsPerPe : kDescriptorsPerPe;
  const rlim_t needed = per_pe * static_cast<rlim_t>(n_pes_) + kOtherDescriptors;
  if (needed > most) {
    throw Error("{} PEs need {} open files, but the limit is {}; raise `ulimit -n`", n_pes_, needed,
                most);
  }
}

std::vector<pid_t> Launcher::start(const ControlBlock& control, OutputForwarder& forwarder) const {
  set_variable(kControlVariable, std::to_string(control.export_fd()));
  const std::optional<int> debugged = options_.debugged_pe;
  const Command gdb = debugged ? under_gdb(options_.program_of(*debugged)) : Command();
  std::optional<Spawner> spawner;
  const Command* spawned = nullptr;

  std::vector<pid_t> pids;
  for (int pe = 0; pe < n_pes_; ++pe) {
    set_variable(kPeVariable, std::to_string(pe));
    // gdb gets our own streams, as it needs the terminal.
    const std::array<File, 2> output =
        pe != debugged ? forwarder.connect(pe) : std::array<File, 2>();
    const Program& program = options_.program_of(pe);
    const Command& command = pe == debugged ? gdb : program.command;
    if (std::exchange(spawned, &command) != &command) {
      if (spawner) spawner->confirm();
      spawner.emplace(command, program.directory);
    }
    pids.push_back(spawner->start([&] {
      take_slot(control.slot(pe), program);
      if (pe != debugged.value_or(0)) read_no_input();
      if (debugged && pe != debugged) setpgid(0, 0);  // Out of the reach of Ctrl-C.
      bind_to(cpus_, pe);
      if (options_.reports_bindings) report_binding(pe);
      if (pe != debugged) redirect_output(output);
      setrlimit(RLIMIT_NOFILE, &original_descriptors_);
      signals_.restore_mask();
    }));
  }
  spawner->confirm();
  return pids;
}

}  // namespace pgas::oshrun
