#include "cluster.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>
#include <thread>

namespace jobs {
namespace {

using namespace std::chrono_literals;

// Daemons on other hosts may still be on their way out when the launcher is gone.
constexpr auto kTimeToGo = 45s;

std::string host_of_each_pe(const std::string& hosts) {
  std::istringstream list(hosts);
  std::string names;
  for (std::string host; std::getline(list, host, ',');) {
    for (long pe = 0; pe < number_after(host, ":"); ++pe) {
      names += (names.empty() ? "" : ",") + host.substr(0, host.find(':'));
    }
  }
  return names;
}

std::string count_pes(const std::string& hosts) {
  return std::to_string(std::ranges::count(host_of_each_pe(hosts), ',') + 1);
}

std::string srun() { return uses_pmi() ? "srun --mpi=pmi2 " : "srun --mpi=pmix "; }

// The hosts share one list of processes, which has no others.
std::set<std::string> processes() {
  std::set<std::string> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const std::string id = entry.path().filename();
    std::string program;
    std::getline(std::ifstream(entry.path() / "cmdline"), program, '\0');
    if (std::isdigit(id[0]) != 0 && !program.empty()) found.insert(id + " " += program);
  }
  return found;
}

}  // namespace

bool has_slurm() { return std::getenv("SLURM_CONF") != nullptr; }

bool uses_pmi() { return std::getenv("TEST_WITH_PMI") != nullptr; }

std::string with_this_launcher() {
  if (!uses_pmi()) return kOwnDirectory;
  return has_slurm() ? "export SLURM_MPI_TYPE=pmi2; " : "export OSHRUN_LAUNCHER=mpiexec.hydra; ";
}

std::string through_oshrun(const std::string& hosts) {
  return with_this_launcher() + ("tr , '\\n' <<<" + hosts) + " >hosts; exec " +
         (has_slurm() ? "salloc --quiet --nodes=3 " : "") + "oshrun --hostfile hosts ";
}

std::string through_launcher(const std::string& hosts) {
  if (has_slurm()) {
    return "exec " + srun() + "--distribution=arbitrary --nodelist=" + host_of_each_pe(hosts) +
           " -n " + count_pes(hosts) + " ";
  }
  // Hydra 4.0 fails if its input ends after the first host's tasks, as finish() could make it do.
  if (uses_pmi()) {
    return "exec </dev/null mpiexec.hydra -hosts " + hosts + " -n " + count_pes(hosts) + " ";
  }
  return kOwnDirectory + ("exec mpirun -x PATH --bind-to none --host " + hosts) + " -n " +
         count_pes(hosts) + " ";
}

std::string round_robin(int pes_per_host) {
  const std::string each = std::to_string(pes_per_host);
  if (has_slurm()) return srun() + "-N 3 --distribution=cyclic --ntasks-per-node=" + each + " ";
  if (uses_pmi())
    return "mpiexec.hydra -hosts node1,node2,node3 -n " + std::to_string(3 * pes_per_host) + " ";
  return through_launcher("node1:" + each + ",node2:" + each + ",node3:" + each) + "--map-by node ";
}

std::list<Command> start_both_ways(const std::string& hosts, const std::string& program) {
  std::list<Command> jobs;
  jobs.emplace_back(through_oshrun(hosts) + program);
  jobs.emplace_back(through_launcher(hosts) + program);
  return jobs;
}

testing::AssertionResult succeeded(const Result& result, const std::string& lines) {
  if (result.err.find("pgas:") != std::string::npos) return ended(result, 0, "");
  Result without_remarks = result;
  if (result.status == 0) without_remarks.err.clear();
  return printed(without_remarks, lines);
}

void Cluster::SetUp() {
  ASSERT_TRUE(printed(run("hostname"), "node1")) << "run this within scripts/with-cluster";
  residents_ = processes();
}

void Cluster::TearDown() {
  const auto deadline = std::chrono::steady_clock::now() + kTimeToGo;
  std::vector<std::string> left;
  do {
    std::this_thread::sleep_for(20ms);
    left.clear();
    std::ranges::set_difference(processes(), residents_, std::back_inserter(left));
    std::erase_if(left, [&](const std::string& process) {
      return may_stay_ && matches(process, "* " + *may_stay_ + "*");
    });
  } while (!left.empty() && std::chrono::steady_clock::now() < deadline);
  EXPECT_EQ(left, std::vector<std::string>());
}

}  // namespace jobs
