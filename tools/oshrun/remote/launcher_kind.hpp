#pragma once

namespace pgas::oshrun {

// kMpirun is Open MPI's mpirun or PRRTE's prterun. kHydra is the mpiexec of MPICH or Intel MPI.
enum class LauncherKind { kSrun, kMpirun, kHydra };

}  // namespace pgas::oshrun
