// Where PEs listen for TCP connections, and whom they let in.
#include <csignal>

#include "announced.h"
#include "cluster.h"

namespace jobs {
namespace {

// Each host has a bridge with the same address, as Docker leaves it.
class Exposure : public Cluster {
 protected:
  void SetUp() override {
    Cluster::SetUp();
    on_each_host(
        "ip link add docker0 up type bridge && ip address add 172.17.0.1/16 dev docker0 && "
        "ip link add inner up type veth peer name outer && ip link set outer master docker0 up");
    // UCX passes over an interface that is not yet running, which takes the kernel a moment.
    on_each_host("until ip link show docker0 | grep -q state.UP; do sleep 0.05; done");
  }

  void TearDown() override {
    on_each_host("ip link delete inner && ip link delete docker0");
    Cluster::TearDown();
  }

 private:
  static void on_each_host(const std::string& line) {
    EXPECT_TRUE(printed(run("for host in node{1,2,3}; do ssh $host '" + line + "'; done"), ""));
  }
};

// Prints address:port for each listener of this host's PEs, but for one that Slurm leaks to its
// tasks.
const std::string listeners = R"(ss -Hltnp | awk '/"traffic"/ && !/"slurmstepd"/ {print $4}')";

std::string addresses_of_listeners() {
  return run(listeners + " | sed 's/:[0-9]*$//' | sort -u | xargs").out;
}

// Starts a job, and ends it when the test has had its look.
class RunningJob {
 public:
  explicit RunningJob(const std::string& launch)
      : job_(launch + "traffic chatter"), first_pe_(Announced(job_).pe(0)) {}
  ~RunningJob() {
    kill(first_pe_, SIGKILL);
    job_.finish();
  }

 private:
  Command job_;
  pid_t first_pe_;
};

TEST_F(Exposure, HostsWithTheSameBridgeFindEachOther) {
  for (Command& job : start_both_ways(kOneEach, "traffic throng")) {
    EXPECT_TRUE(succeeded(job.finish(), "3\n"));
  }
}

TEST_F(Exposure, PesOfOneHostListenOnlyOnLoopback) {
  const RunningJob job("PGAS_TRANSPORT=ucx PGAS_PES_PER_NODE=1 oshrun -n 2 ");
  EXPECT_EQ(addresses_of_listeners(), "127.0.0.1\n");
}

TEST_F(Exposure, TheUserMayChooseOtherInterfaces) {
  const RunningJob job("UCX_NET_DEVICES=eth0 PGAS_TRANSPORT=ucx PGAS_PES_PER_NODE=1 oshrun -n 2 ");
  EXPECT_EQ(addresses_of_listeners(), "10.0.0.1\n");
}

// UCX waits for whoever connects to speak first. The PEs have no privilege over the network.
TEST_F(Exposure, PesListenOnlyTowardsTheJobAndAdmitOnlyItsHosts) {
  const RunningJob job(through_oshrun("node1:1,node2:1") + "setpriv --bounding-set=-net_admin ");
  ASSERT_EQ(addresses_of_listeners(), "10.0.0.1\n");
  const auto verdicts_for = [](const std::string& host, const std::string& seconds) {
    return run(listeners + " | tr : / | while read place; do ssh " + host + " timeout " + seconds +
               R"( "bash -c 'cat </dev/tcp/$place'" && echo closed || echo $?; done | sort -u)");
  };
  EXPECT_TRUE(printed(verdicts_for("node3", "30"), "closed\n"));
  EXPECT_TRUE(printed(verdicts_for("node2", "1"), "124\n"));
}

}  // namespace
}  // namespace jobs
