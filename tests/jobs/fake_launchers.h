// Starts of command lines, which put stand-ins for launchers first on PATH.
#pragma once

#include <string>

namespace jobs {

// Also hides every real launcher, which would try to reach the made-up hosts.
inline std::string fake(const std::string& program, const std::string& version = "") {
  return "ln -sf '" FAKE_LAUNCHER "' " + program + "; echo '" + version + "' >" + program +
         ".version; for it in srun mpirun mpirun.openmpi prterun mpiexec mpiexec.hydra; do "
         "[ -e $it ] || ln -s $(type -P false) $it; done; PATH=$PWD:$PATH; ";
}

inline std::string open_mpi_4() { return fake("mpirun", "mpirun (Open MPI) 4.1.4"); }

inline std::string hydra() {
  return fake("mpiexec.hydra", "HYDRA build details:") + "export OSHRUN_LAUNCHER=mpiexec.hydra; ";
}

// Of n1, n2 and n3, unless the line goes on to change that.
inline std::string allocation() {
  return fake("srun") + fake("scontrol") +
         "export SLURM_JOB_ID=7 SLURM_JOB_NODELIST='n[1-3]' SLURM_TASKS_PER_NODE='2(x2),1'; ";
}

// The end of a line. It prints the host of each PE in turn, or "here" for a job that stays here.
inline constexpr const char* kPrintHosts =
    " sh -c 'echo $OSHRUN_PE ${FAKE_HOST:-here}' | sort -n | cut -d' ' -f2 | xargs";

}  // namespace jobs
