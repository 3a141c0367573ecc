#include "runtime/launcher.hpp"

#include <cstdlib>
#include <string_view>

#include "core/control_block.hpp"
#include "core/local_bootstrap.hpp"
#include "core/module.hpp"
#include "core/values.hpp"

namespace pgas {
namespace {

// PMIx's own variables must stay, as MPI may yet need them. This one says that they are spent.
constexpr const char* kJoinedVariable = "OSHRUN_JOINED";

std::unique_ptr<Bootstrap> join_pmix(Bootstrap::EndingHandler on_ending) {
  auto* join = reinterpret_cast<JoinLauncher*>(
      load_module("pmix", "pgas_join_launcher",
                  "a PMIx launcher started this program, so install libpmix-dev and build pgas "
                  "with it, or start the program with oshrun on one host"));
  return std::unique_ptr<Bootstrap>(join(std::move(on_ending)));
}

// Several tasks of another launcher must not quietly become as many jobs of one PE.
void refuse_other_launchers() {
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const int tasks = number_in(variable).value_or(1); tasks > 1) {
      throw Error(
          "this is one of {} tasks ({}) of a launcher that offers no PMIx; start the program with "
          "`srun --mpi=pmix`, Open MPI's mpirun, prterun or `oshrun -n {}`",
          tasks, variable, tasks);
    }
  }
}

}  // namespace

// A program that a PE starts is not that PE, so each way leaves a mark in the environment.
std::unique_ptr<Bootstrap> join_launcher(Bootstrap::EndingHandler on_ending) {
  if (const std::optional<int> descriptor = number_in(kControlVariable)) {
    unsetenv(kControlVariable);
    if (const char* outer = std::getenv("PMIX_NAMESPACE")) setenv(kJoinedVariable, outer, 1);
    return join_oshrun(*descriptor, std::move(on_ending));
  }
  const char* job = std::getenv("PMIX_NAMESPACE");
  if (job == nullptr) {
    refuse_other_launchers();
    return run_alone();
  }
  const char* joined = std::getenv(kJoinedVariable);
  if (joined != nullptr && std::string_view(joined) == job) return run_alone();
  setenv(kJoinedVariable, job, 1);
  return join_pmix(std::move(on_ending));
}

}  // namespace pgas
