#include "launch.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "core/error.hpp"
#include "core/topology.hpp"

namespace pgas::oshrun {
namespace {

constexpr rlim_t kDescriptorsPerPe = 2;
constexpr rlim_t kOtherDescriptors = 20;

}  // namespace

std::vector<cpu_set_t> cpus_of_pes(Binding binding, int host_pes) {
  if (binding == Binding::kNone) return {};
  const Topology topology;
  if (binding == Binding::kCore) return topology.single_cores(host_pes);
  if (host_pes > topology.hardware_threads()) return {};
  return topology.shares(host_pes);
}

void set_job_variables(const Options& options, int n_pes) {
  for (const auto& [name, value] : options.variables) set_variable(name, value);
  set_variable(kPeCountVariable, std::to_string(n_pes));
}

void bind_to(const std::vector<cpu_set_t>& cpus, int index) noexcept {
  if (!cpus.empty()) sched_setaffinity(0, sizeof(cpu_set_t), &cpus[static_cast<size_t>(index)]);
}

void redirect_output(const std::array<File, 2>& output) noexcept {
  dup2(output[0].get(), STDOUT_FILENO);
  dup2(output[1].get(), STDERR_FILENO);
}

Launcher::Launcher(const Options& options, int n_pes, const Signals& signals)
    : options_(options),
      signals_(signals),
      n_pes_(n_pes),
      cpus_(cpus_of_pes(options.binding, n_pes)) {
  allow_descriptors();
}

void Launcher::allow_descriptors() {
  checked(getrlimit(RLIMIT_NOFILE, &original_descriptors_), "read `ulimit -n`");
  const rlim_t most = original_descriptors_.rlim_max;
  const rlim_t needed = kDescriptorsPerPe * static_cast<rlim_t>(n_pes_) + kOtherDescriptors;
  if (needed > most) {
    throw Error("{} PEs need {} open files, but the limit is {}; raise `ulimit -n`", n_pes_, needed,
                most);
  }
  const rlimit raised{most, most};
  checked(setrlimit(RLIMIT_NOFILE, &raised), "raise `ulimit -n`");
}

std::vector<pid_t> Launcher::start(const ControlBlock& control, Relay& relay) const {
  set_job_variables(options_, n_pes_);
  set_variable(kControlVariable, std::to_string(control.bequeath()));
  const File no_input(checked(open("/dev/null", O_RDONLY | O_CLOEXEC), "open /dev/null"));
  Spawner spawner(options_.command);

  std::vector<pid_t> pids;
  for (int pe = 0; pe < n_pes_; ++pe) {
    set_variable(kPeVariable, std::to_string(pe));
    const std::array<File, 2> output = relay.connect(pe);
    pids.push_back(spawner.start([&] {
      if (pe != 0) dup2(no_input.get(), STDIN_FILENO);
      redirect_output(output);
      bind_to(cpus_, pe);
      setrlimit(RLIMIT_NOFILE, &original_descriptors_);
      signals_.restore_mask();
    }));
  }
  spawner.confirm();
  return pids;
}

}  // namespace pgas::oshrun
