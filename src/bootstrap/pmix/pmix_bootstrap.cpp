// The entry point of the module for PMIx launchers: srun --mpi=pmix, prterun and Open MPI's mpirun.
#include "bootstrap/launcher_bootstrap.hpp"
#include "bootstrap/pmix/client.hpp"

extern "C" [[gnu::visibility("default")]] pgas::Bootstrap* pgas_join_launcher(
    pgas::Bootstrap::ExitHandler on_exit_reason) {
  return pgas::join_through(pgas::pmix::connect, std::move(on_exit_reason)).release();
}
static_assert(std::is_same_v<decltype(pgas_join_launcher), pgas::JoinLauncher>);
