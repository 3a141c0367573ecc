#include "bootstrap/launcher.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <span>
#include <string_view>

#include "bootstrap/launcher_bootstrap.hpp"
#include "bootstrap/local/local_bootstrap.hpp"
#include "bootstrap/other_launchers.hpp"
#include "bootstrap/pmi/client.hpp"
#include "bootstrap/pmi/endpoint.hpp"
#include "bootstrap/pmi/library.hpp"
#include "bootstrap/pmi/wire.hpp"
#include "core/config/values.hpp"
#include "core/config/variable.hpp"
#include "core/os/ancestors.hpp"
#include "core/os/module.hpp"
#include "core/os/mpi.hpp"

namespace pgas {
namespace {

constexpr const char* kPmixJobVariable = "PMIX_NAMESPACE";

// This PE's slot in the control block of the oshrun that has started it.
struct Place {
  ControlBlock control;
  int slot_index;
};

// Never destroyed, as the program's destructors may still call the library.
constinit const Place* own_place = nullptr;
constinit bool joined_other_launcher = false;

std::string_view value_in(const std::vector<std::string>& variables, std::string_view name) {
  const auto found = std::ranges::find(variables, name, name_in);
  return found != variables.end() ? std::string_view(*found).substr(name.size() + 1) : "";
}

// Exports `variables`, but does not overwrite any that a wrapper has set.
void restore(std::vector<std::string> variables) {
  std::erase_if(variables, [](const std::string& variable) {
    return std::getenv(std::string(name_in(variable)).c_str()) != nullptr;
  });
  export_variables(variables);
}

// The variables by which PMIx and PMI launchers name a task, as one string. Empty if none is set.
std::string task_in(const std::vector<std::string>& variables) {
  std::string task;
  for (const char* name : {kPmixJobVariable, "PMIX_RANK", "PMI_RANK", "PMI_ID"}) {
    if (const std::string_view value = value_in(variables, name); !value.empty()) {
      task += fmt::format("{}={};", name, value);
    }
  }
  return task;
}

std::string present_task() { return task_in(variables_starting_with({"PMI"})); }

// Reads the initial environment, as an MPI that finds no launcher may set PMIX_NAMESPACE itself.
std::string initial_task() { return task_in(Ancestor{gettid(), {}}.environment()); }

// ---- Finding oshrun ----

// `below` lists this process and its ancestors below oshrun. A program that a PE has started after
// its own init gets no slot.
std::optional<int> slot_index_for(const ControlBlock& control, std::span<const pid_t> below) {
  std::optional<int> found;
  if (number_in(kControlVariable)) found = presumed_pe();
  if (control.of_a_pe_wrapper() && number_in(kPeVariable)) found = 0;
  for (int index = 0; !found && index < control.n_pes(); ++index) {
    if (control.slot(index).spawned == below.back()) found = index;
  }
  if (!found) return std::nullopt;
  if (*found < 0 || *found >= control.n_pes()) {
    throw Error("{} is {}, but the job has {} PEs", kPeVariable, *found, control.n_pes());
  }
  const bool started_by_the_pe = std::ranges::count(below, control.slot(*found).joined.load()) != 0;
  return started_by_the_pe ? std::nullopt : found;
}

struct Search {
  std::optional<ControlBlock> control;
  std::vector<pid_t> below{getpid()};
};

// Tries the inherited descriptor first, and then the ancestors, as a wrapper may have closed it.
Search search_for_oshrun() {
  Search search;
  const std::optional<int> descriptor = number_in(kControlVariable);
  if (descriptor) search.control = ControlBlock::inherit(*descriptor);
  if (search.control) return search;
  for (const Ancestor& ancestor : ancestors()) {
    if (ancestor.name == kJobProcessName) {
      search.control = ControlBlock::open_from(ancestor.pid);
      break;
    }
    search.below.push_back(ancestor.pid);
  }
  if (descriptor && !search.control && present_task().empty()) {
    throw Error(
        "cannot reach oshrun: descriptor {} was closed on the way to this program, and /proc does "
        "not show oshrun among its ancestors",
        *descriptor);
  }
  return search;
}

// A launcher between oshrun and this process has a job of its own.
bool is_of_our_job(const ControlBlock& control) {
  const std::string task = initial_task();
  return task.empty() || task == task_in(control.variables());
}

// ---- Other launchers ----

// For a process that has no launcher's variables, as a wrapper may have cleared them.
void restore_launchers_variables() {
  const std::vector<Ancestor> above = ancestors();
  if (!above.empty()) refuse_to_be_task_of(above.front());
  for (auto ancestor = above.begin(); ancestor != above.end(); ++ancestor) {
    std::vector<std::string> variables = ancestor->environment();
    std::erase_if(variables, [](const auto& it) { return !is_launcher_variable(name_in(it)); });
    if (variables.empty()) continue;
    const auto is_a_pe = [](const Ancestor& it) {
      return it.maps_file("/pgas/pmix-") || it.has_thread("pgas/");
    };
    if (std::none_of(above.begin(), ancestor + 1, is_a_pe)) restore(variables);
    return;
  }
}

// The launcher's variables must stay, as MPI may yet need them. kJoinedVariable marks them as used.
void mark_as_joined() {
  export_variables({kControlVariable, fmt::format("{}={}", kJoinedVariable, launcher_marks())});
}

std::unique_ptr<Bootstrap> join_pmix(Bootstrap::ExitHandler on_exit_reason) {
  auto* join = reinterpret_cast<JoinLauncher*>(
      load_module("pmix", "pgas_join_launcher",
                  "a PMIx launcher started this program, so install libpmix-dev and build pgas "
                  "with it, or start the program with oshrun on one host"));
  return std::unique_ptr<Bootstrap>(join(std::move(on_exit_reason)));
}

// Speaks on the launcher's socket, unless `library` is connected.
std::unique_ptr<Bootstrap> join_pmi(std::unique_ptr<pmi::Protocol> library,
                                    Bootstrap::ExitHandler on_exit_reason) {
  const auto connect = [&](const LauncherClient::FailureHandler& on_failure) {
    const ControlBlock* wrapper = own_place != nullptr ? &own_place->control : nullptr;
    if (library) library->watch_lookups(on_failure);
    return pmi::make_client(
        library ? std::move(library) : pmi::connect_to_socket(on_failure, wrapper), wrapper);
  };
  return join_through(connect, std::move(on_exit_reason));
}

// Returns null if no launcher offers PMIx or PMI for a job that this process must join.
std::unique_ptr<Bootstrap> join_other_launcher(Bootstrap::ExitHandler on_exit_reason) {
  // Where one launcher has started another, the outer one's variables are still set. But mpirun
  // closes the PMI socket of an srun around it, so a socket that is open is the inner launcher's.
  if (!value_of(kPmixJobVariable).empty() && !pmi::Endpoint::is_inherited()) {
    return join_pmix(std::move(on_exit_reason));
  }
  // A job of one task needs no launcher, so its script may run any number of programs.
  if (number_in("PMI_SIZE") == 1 || is_shell_of_srun()) return nullptr;
  if (pmi::Endpoint::is_named() && !pmi::is_library_named()) {
    return join_pmi(nullptr, std::move(on_exit_reason));
  }
  auto library = launcher_marks().empty() ? nullptr : pmi::connect_through_library();
  return library ? join_pmi(std::move(library), std::move(on_exit_reason)) : nullptr;
}

}  // namespace

std::unique_ptr<Bootstrap> join_launcher(Bootstrap::ExitHandler on_exit_reason) {
  if (std::getenv(kJoinedVariable) != nullptr && value_of(kJoinedVariable) == launcher_marks()) {
    return run_alone();
  }
  if (Search found = search_for_oshrun(); found.control && is_of_our_job(*found.control)) {
    const std::optional<int> slot_index = slot_index_for(*found.control, found.below);
    if (!slot_index) return run_alone();
    own_place = new Place{std::move(*found.control), *slot_index};
    const ControlBlock& control = own_place->control;
    control.slot(*slot_index).joined = getpid();
    if (!number_in(kPeVariable)) {
      restore(control.variables());
      restore({fmt::format("{}={}", kPeVariable, *slot_index)});
    }
    if (!control.of_a_pe_wrapper()) {
      mark_as_joined();
      return join_oshrun(control, *slot_index, std::move(on_exit_reason));
    }
    if (initial_task().empty()) restore(control.variables());
    if (initial_task().empty() && mpi::has_started()) {
      throw Error(
          "MPI has started as a job of one rank, because a wrapper has cleared the launcher's "
          "variables; let the wrapper keep them");
    }
  } else if (launcher_marks().empty()) {
    restore_launchers_variables();
  }
  std::unique_ptr<Bootstrap> joined = join_other_launcher(std::move(on_exit_reason));
  if (!joined) {
    refuse_to_be_one_of_several_tasks();
    return run_alone();
  }
  joined_other_launcher = true;
  mark_as_joined();
  return joined;
}

void tell_oshrun(ControlBlock::Exit exit) noexcept {
  if (own_place != nullptr) own_place->control.slot(own_place->slot_index).exit = exit;
}

void tell_oshrun(ControlBlock::Stage stage) noexcept {
  if (own_place != nullptr) own_place->control.slot(own_place->slot_index).stage = stage;
}

void answer_state_query(WaitState (*find_out)()) {
  using enum ControlBlock::StateQuery;
  if (own_place == nullptr) return;
  ControlBlock::PeSlot& slot = own_place->control.slot(own_place->slot_index);
  if (auto found = slot.state_query.load();
      found == kAsked && slot.state_query.compare_exchange_strong(found, kAnswering)) {
    slot.wait_state = find_out();
    slot.state_query = kAnswered;
  }
}

bool launcher_is_ours_alone() noexcept { return !joined_other_launcher; }

void let_neighbours_read_this_process() {
  const std::vector<Ancestor> above = ancestors();
  auto launcher = std::ranges::find(above, kJobProcessName, &Ancestor::name);
  if (joined_other_launcher) {
    // Takes the parent of this task's outermost process, as inner wrappers may lack the variables.
    const std::string task = initial_task().empty() ? present_task() : initial_task();
    const auto is_of_this_task = [&](const Ancestor& it) {
      return !task.empty() && task_in(it.environment()) == task;
    };
    launcher = std::find_if(above.rbegin(), above.rend(), is_of_this_task).base();
  }
  prctl(PR_SET_PTRACER, launcher != above.end() ? launcher->pid : getppid());
}

}  // namespace pgas
