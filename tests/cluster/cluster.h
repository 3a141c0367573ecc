// For tests that run within scripts/with-cluster, or scripts/with-slurm.
#pragma once

#include <list>
#include <optional>
#include <set>
#include <string>

#include "command.h"

namespace jobs {

bool has_slurm();
// Whether the jobs are to use PMI, under Hydra or srun --mpi=pmi2, and not PMIx.
bool uses_pmi();

// Jobs of Open MPI 4 that share a directory can trip over each other as they make and remove it.
inline constexpr const char* kOwnDirectory = "export OMPI_MCA_orte_tmpdir_base=$TMPDIR; ";

// Starts of command lines. `hosts` is a list such as "node1:2,node2:1".
std::string with_this_launcher();  // Makes oshrun choose the launcher that is being tested.
std::string through_oshrun(const std::string& hosts);
std::string through_launcher(const std::string& hosts);  // srun, mpirun or Hydra.
std::string round_robin(int pes_per_host);

inline constexpr const char* kOneEach = "node1:1,node2:1,node3:1";

// Starts a job both ways at once, as jobs that fail spend their time waiting.
std::list<Command> start_both_ways(const std::string& hosts, const std::string& program);

// Success, and these lines in any order. Launchers have their own things to say on standard error.
testing::AssertionResult succeeded(const Result& result, const std::string& lines);

// Fails a test that leaves a process on any host.
class Cluster : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  // For a daemon that is not ours to end.
  void let_stay(const std::string& program) { may_stay_ = program; }

 private:
  std::optional<std::string> may_stay_;
  std::set<std::string> residents_;
};

}  // namespace jobs
