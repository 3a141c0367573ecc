#include "bootstrap/other_launchers.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/config/values.hpp"
#include "core/error.hpp"

namespace pgas {
namespace {

struct Launcher {
  const char* rank;
  const char* size;  // Of the job, or of its part on this host.
};

// Those that offer PMI are here too, as they can be told not to, and a wrapper can hide it.
constexpr auto kLaunchers = std::to_array<Launcher>({
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},                  // Hydra, Intel MPI, Flux, and srun --mpi=pmi2.
    {"PMI_ID", "MPI_LOCALNRANKS"},             // Hydra with -pmi-port.
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},  // A batch script has only SLURM_PROCID.
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"PALS_RANKID", "PALS_LOCAL_SIZE"},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
    {"JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE"},
    {"TORCHELASTIC_RUN_ID", "WORLD_SIZE"},  // WORLD_SIZE is too common a name to count alone.
});

// These launchers give no size for the whole job, so even their task 0 may be one of several.
constexpr std::array kRanksWithNoJobSize = {"PMI_ID", "PALS_RANKID", "ALPS_APP_PE", "MP_CHILD"};

constexpr std::array kDaemons = {
    "orted", "prted", "mpirun",     "mpiexec",    "orterun",         "prterun",
    "prte",  "palsd", "flux-shell", "slurmstepd", "hydra_pmi_proxy", "pmi_proxy"};

constexpr std::string_view kRemedy =
    "start the program with `srun --mpi=pmix`, `srun --mpi=pmi2`, an MPI's mpiexec or `oshrun -n ";

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

bool speaks_for_several(const Launcher& launcher) {
  const std::string_view size = launcher.size;
  if (size == "SLURM_STEP_NUM_TASKS" && is_set("SLURM_PTY_PORT")) return false;
  if (size == "PMI_SIZE" && is_shell_of_srun()) return false;
  return size != "WORLD_SIZE" || is_set(launcher.rank);
}

}  // namespace

// Hydra and Flux, if they were started from that shell, pass its variables on to their tasks.
bool is_shell_of_srun() {
  return is_set("SLURM_PTY_PORT") && is_set("PMI_JOBID") && !is_set("MPI_LOCALNRANKS") &&
         !is_set("FLUX_TASK_RANK");
}

bool is_launcher_variable(std::string_view name) {
  const auto is_its = [&](const Launcher& it) { return name == it.rank || name == it.size; };
  return name.starts_with("PMIX_") || name.starts_with("PMI_") || name == "SLURM_PTY_PORT" ||
         std::ranges::any_of(kLaunchers, is_its) ||
         std::ranges::find(kRanksWithNoJobSize, name) != kRanksWithNoJobSize.end();
}

std::string launcher_marks() {
  std::string marks;
  const auto add = [&](const char* variable) {
    if (is_set(variable)) marks += fmt::format("{}:{};", variable, std::getenv(variable));
  };
  add("PMIX_NAMESPACE");
  for (const Launcher& launcher : kLaunchers) {
    if (!speaks_for_several(launcher)) continue;
    add(launcher.rank);
    add(launcher.size);
  }
  std::ranges::for_each(kRanksWithNoJobSize, add);
  return marks;
}

void refuse_to_be_one_of_several_tasks() {
  const auto refuse_rank = [](const char* variable) {
    throw Error("this is task {} ({}) of a launcher that offers neither PMIx nor PMI; {}N`",
                std::getenv(variable), variable, kRemedy);
  };
  for (const Launcher& launcher : kLaunchers) {
    if (!speaks_for_several(launcher)) continue;
    if (const int tasks = number_in(launcher.size).value_or(1); tasks > 1) {
      throw Error(
          "this is one of {} tasks ({}) of a launcher that offers neither PMIx nor PMI; {}{}`",
          tasks, launcher.size, kRemedy, tasks);
    }
    if (!is_set(launcher.size) && number_in(launcher.rank) > 0) refuse_rank(launcher.rank);
  }
  if (number_in("PMI_SIZE") == 1) return;
  for (const char* variable : kRanksWithNoJobSize) {
    if (is_set(variable)) refuse_rank(variable);
  }
}

void refuse_to_be_task_of(const Ancestor& parent) {
  const std::string name = parent.name.substr(0, parent.name.find('.'));
  if (std::ranges::find(kDaemons, name) == kDaemons.end()) return;
  if (parent.title().find(".batch]") != std::string::npos) return;
  throw Error(
      "{} has started this task, and a wrapper has cleared the variables that name its job; let "
      "the wrapper keep those that start with PMI, or start the program with oshrun",
      parent.name);
}

}  // namespace pgas
