#include "launch.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "core/error.hpp"
#include "core/topology.hpp"

namespace pgas::oshrun {
namespace {

constexpr rlim_t kDescriptorsPerPe = 2;
constexpr rlim_t kOtherDescriptors = 20;

void set_variable(const char* name, const std::string& value) {
  checked(setenv(name, value.c_str(), 1), "set a variable");
}

// Returns the errno of its failure. Like other launchers, it also looks in the current directory.
int execute(char* const* command) {
  execvp(command[0], command);
  if (errno == ENOENT && std::strchr(command[0], '/') == nullptr) execv(command[0], command);
  return errno;
}

}  // namespace

Launcher::Launcher(const Options& options, const Signals& signals)
    : options_(options), signals_(signals) {
  const Topology topology;
  n_pes_ = options.n_pes.value_or(topology.cores());
  if (options.binding == Binding::kCore) {
    cpus_ = topology.single_cores(n_pes_);
  } else if (options.binding == Binding::kShare && n_pes_ <= topology.hardware_threads()) {
    cpus_ = topology.shares(n_pes_);
  }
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
  for (const auto& [name, value] : options_.variables) set_variable(name.c_str(), value);
  set_variable(kControlVariable, std::to_string(control.bequeath()));
  set_variable(kPeCountVariable, std::to_string(n_pes_));
  const File no_input(checked(open("/dev/null", O_RDONLY | O_CLOEXEC), "open /dev/null"));
  Pipe errors = Pipe::open();
  const pid_t self = getpid();

  std::vector<pid_t> pids;
  for (int pe = 0; pe < n_pes_; ++pe) {
    set_variable(kPeVariable, std::to_string(pe));
    const std::array<File, 2> output = relay.connect(pe);
    const pid_t pid = checked(fork(), fmt::format("start PE {}", pe));
    if (pid == 0) become(pe, output, no_input, errors.write_end, self);
    pids.push_back(pid);
  }

  // The pipe closes with nothing in it once every exec has succeeded.
  errors.write_end = File();
  if (int number = 0; read(errors.read_end.get(), &number, sizeof number) > 0) {
    throw CannotRun{fmt::format("cannot run {:?}: {}", options_.command[0], describe_errno(number)),
                    number == ENOENT ? 127 : 126};
  }
  return pids;
}

void Launcher::become(int pe, const std::array<File, 2>& output, const File& no_input,
                      const File& errors, pid_t parent) const {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(EXIT_FAILURE);
  if (pe != 0) dup2(no_input.get(), STDIN_FILENO);
  dup2(output[0].get(), STDOUT_FILENO);
  dup2(output[1].get(), STDERR_FILENO);
  if (!cpus_.empty()) sched_setaffinity(0, sizeof(cpu_set_t), &cpus_[static_cast<size_t>(pe)]);
  setrlimit(RLIMIT_NOFILE, &original_descriptors_);
  signals_.restore_mask();

  const int number = execute(options_.command.data());
  write_all(errors.get(), {reinterpret_cast<const char*>(&number), sizeof number});
  _exit(EXIT_FAILURE);
}

}  // namespace pgas::oshrun
