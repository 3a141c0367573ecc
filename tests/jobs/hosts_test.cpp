// Which PE goes to which host.
#include "command.h"
#include "fake_launchers.h"

namespace jobs {
namespace {

using Cases = std::initializer_list<std::pair<std::string, std::string>>;

void expect_hosts(const std::string& setup, Cases cases) {
  for (const auto& [options, hosts] : cases) {
    EXPECT_TRUE(printed(run((setup + "oshrun ").append(options + kPrintHosts)), hosts)) << options;
  }
}

void expect_refusals(const std::string& setup, Cases cases) {
  for (const auto& [options, message] : cases) {
    EXPECT_TRUE(
        ended(run((setup + "oshrun ").append(options + " true")), 2, "oshrun: " + message + "\n"))
        << options;
  }
}

Result run_with_hostfile(const std::string& text, const std::string& options = "") {
  return run(open_mpi_4() + "printf -- '" + text + "' >hosts; oshrun --hostfile hosts " + options +
             kPrintHosts);
}

TEST(Placement, FillsEachHostsSlotsInTurn) {
  expect_hosts(open_mpi_4(), {{"--host a,b", "a b"},
                              {"--host b:2,a:3", "b b a a a"},
                              {"-H a,b,A", "a a b"},
                              {"--host=a --host 'b:2, c'", "a b b c"},
                              {"--host a:2,b:2,c:2 -n 3", "a a b"}});
}

TEST(Placement, SpreadsPesBeyondTheSlotsEvenly) {
  expect_hosts(open_mpi_4(),
               {{"--host a,b -n 5", "a a a b b"}, {"--host a:3,b -n 6", "a a a a b b"}});
}

TEST(Placement, PpnOverridesTheSlots) {
  expect_hosts(open_mpi_4(), {{"--host a:3,b --ppn 2", "a a b b"},
                              {"--host a,b,c --ppn 2 -n 3", "a a b"},
                              {"--ppn 3", "here here here"}});
}

TEST(Placement, OpenMpisFlagsMeanWhatTheyDoThere) {
  expect_hosts(open_mpi_4(), {{"--host a:3,b:3 -n 5 --map-by node", "a b a b a"},
                              {"--host a:1,b:3,c:2 --bynode", "a b c b c b"},
                              {"--host a:3,b:3 -n 4 --map-by node --rank-by slot", "a a b b"},
                              {"--host a:3,b:3 -n 4 --map-by slot --rank-by node", "a b a a"},
                              {"--host a,b -N 2", "a a b b"},
                              {"--host a:4,b:4 --pernode", "a b"},
                              {"--host a,b --map-by PPR:2:Node", "a a b b"}});
  expect_hosts(allocation(),
               {{"-n 3 --map-by slot", "n1 n1 n2"}, {"--map-by node", "n1 n2 n3 n1 n2"}});
  expect_hosts(allocation() + "export SLURM_JOB_CPUS_PER_NODE='2(x2),1'; ",
               {{"--map-by slot:PE=2 --bind-to none", "n1 n2 n3"}});
  expect_refusals("", {{"--host a:2,b -n 4 --map-by slot:NOOVERSUBSCRIBE", "*there are 3 slots*"}});
}

TEST(Placement, AJobOnlyOnThisHostNeedsNoLauncher) {
  expect_hosts(open_mpi_4(), {{"--host localhost:2", "here here"},
                              {"--host ${HOSTNAME^^},127.0.0.1,LocalHost", "here here here"},
                              {"--host $(id -un)@localhost", "here"},
                              {"--host localhost:2,b -n 2", "here here"}});
}

TEST(Placement, LimitsThePesOfAHostButNotOfAJob) {
  EXPECT_TRUE(matches(run(open_mpi_4() + "oshrun --host a,b,c -n 12288 --dry-run true").out,
                      "mpirun * -n 12288 * '4096(x3)' +true\n"));
  expect_refusals("", {{"--host a,b -n 8193", "-n 8193 does not fit: there is room for 8192 PEs*"},
                       {"--host a --ppn 4097", "--ppn 4097 is more than the 4096 PEs*"}});
}

TEST(Placement, RefusesWhatIsNoHostOrDoesNotFit) {
  expect_refusals(
      "echo a >hosts; ",
      {{"--host a,,b", R"(--host: "" is not a host name)"},
       {"--host -oProxyCommand=x", R"(--host: "-oProxyCommand=x" is not a host name)"},
       {"--host 'a;date'", R"(--host: "a;date" is not a host name)"},
       {"--host '$(date)'", R"-(--host: "$(date)" is not a host name)-"},
       {"--host -l@a", R"(--host: "-l" is not a user name)"},
       {"--host a:x", R"(--host: "x" is not a number of slots from 1 to 4096)"},
       {"--host fe80::1", "--host: *IPv6 address by its name"},
       {"--host a --hostfile hosts", "give either --host or --hostfile, not both"},
       {"--ppn 0", R"(--ppn "0" is not valid;*)"},
       {"--host a,b --ppn 2 -n 5", "-n 5 does not fit: --ppn 2 on 2 hosts makes 4 PEs"}});
}

TEST(Placement, UsesASlurmAllocation) {
  expect_hosts(allocation(), {{"", "n1 n1 n2 n2 n3"},
                              {"-n 3", "n1 n2 n3"},
                              {"-n 8", "n1 n1 n1 n2 n2 n2 n3 n3"},
                              {"--ppn 2", "n1 n1 n2 n2 n3 n3"},
                              {"--host N3:2,me@n1.example.org", "n3 n3 n1"},
                              {"--host localhost", "here"}});
  expect_hosts(allocation() + "export SLURMD_NODENAME=n2; ", {{"--host n3,localhost", "n3 n2"}});
  expect_refusals(allocation(), {{"--host n1,n4", "n4 is not in this Slurm allocation"}});
  expect_refusals(allocation() + "SLURM_TASKS_PER_NODE='2(x4)' ",
                  {{"", R"-(SLURM_TASKS_PER_NODE "2(x4)" does not fit the nodes *)-"}});
}

TEST(Placement, StaysHereInAnAllocationOfThisHostOrAsOneOfSeveralTasks) {
  expect_hosts(allocation() + "SLURMD_NODENAME=n1 SLURM_JOB_NODELIST=n1 SLURM_TASKS_PER_NODE=3 ",
               {{"", "here here here"}});
  expect_hosts(allocation() + "SLURM_STEP_NUM_TASKS=5 ", {{"-n 2", "here here"}});
  expect_hosts(allocation() + "SLURM_STEP_NUM_TASKS=5 SLURM_PTY_PORT=1 ", {{"-n 2", "n1 n2"}});
}

// Writes a scheduler's file, and names it in `variable`.
std::string scheduled(const std::string& variable, const std::string& text) {
  return open_mpi_4() + "printf -- \"" + text + "\" >nodes; export " + variable + "=$PWD/nodes; ";
}

TEST(Schedulers, TheAllocationIsTheDefault) {
  for (const std::string& setup : {
           scheduled("PBS_NODEFILE", R"(a\na\nb\n)"),
           scheduled("PBS_NODEFILE", R"(a\r\nb\r\n\r\nA)"),
           scheduled("LSB_DJOB_HOSTFILE", R"(a\na\nb\n)") + "export LSB_MCPU_HOSTS='a 2'; ",
           open_mpi_4() + "export LSB_MCPU_HOSTS='a 2 b 1 '; ",
           scheduled("PE_HOSTFILE",
                     R"(a 1 all.q@a UNDEFINED\nb 1 all.q@b 0,0\na 1 long.q@a <NULL>\n)"),
       }) {
    expect_hosts(setup, {{"", "a a b"},
                         {"-n 2", "a a"},
                         {"--ppn 1", "a b"},
                         {"-H c", "c"},
                         {"-H localhost", "here"}});
  }
}

TEST(Schedulers, AnAllocationOfThisHostNeedsNoLauncher) {
  expect_hosts(
      scheduled("PE_HOSTFILE",
                R"(${HOSTNAME%%.*}$([[ $HOSTNAME == *.* ]] || echo .cluster) 3 all.q UNDEFINED\n)"),
      {{"", "here here here"}});
}

TEST(Schedulers, AHybridProgramGetsFewerPesThanSlots) {
  expect_hosts(scheduled("PBS_NODEFILE", R"(a\na\nb\nb\n)") +
                   "taskset -pc $(cut -d' ' -f39 /proc/self/stat) $$ >/dev/null; ",
               {{"--map-by slot:PE=1", "a b"}});
}

TEST(Schedulers, OneOfSeveralTasksLeavesTheAllocationAlone) {
  expect_hosts(scheduled("PBS_NODEFILE", R"(a\nb\n)") + "export PMI_RANK=1 PMI_SIZE=2; ",
               {{"-n 2", "here here"}});
}

TEST(Schedulers, ABadListIsNamed) {
  const std::string remedy = "; to do without the allocation, name the hosts with --host";
  expect_refusals("PBS_NODEFILE=absent ", {{"", "PBS_NODEFILE: cannot read *absent*" + remedy}});
  expect_refusals(scheduled("PBS_NODEFILE", R"(\n)"),
                  {{"", "PBS_NODEFILE: it names no host" + remedy}});
  expect_refusals("LSB_MCPU_HOSTS='a 2 b' ",
                  {{"", R"(LSB_MCPU_HOSTS: "" is not a number of slots*)"}});
  expect_refusals(scheduled("PE_HOSTFILE", R"(-a 2\n)"),
                  {{"", R"(PE_HOSTFILE: "-a" is not a host name*)"}});
}

TEST(Hostfile, IsReadAsPeopleWriteIt) {
  for (const char* text : {
           R"(a slots=2\nb slots=1\n)",
           R"(a:2\nb)",
           R"(a:2 # big\rb\r)",
           R"(a\nb\nA\n)",
           R"(# two hosts\n\n  a\tslots=2  # big\n \nb // small\n#c\n)",
           R"(\xEF\xBB\xBFa:2\r\n\r\nb\r\n)",
           R"(a SLOTS = 2 Max-Slots=8\nb : 1\n)",
           R"(a max_slots=2\nb cpu=1\n)",
       }) {
    EXPECT_TRUE(printed(run_with_hostfile(text), "a a b")) << text;
  }
  EXPECT_TRUE(printed(run(open_mpi_4() + "oshrun -machinefile <(echo a:2)" + kPrintHosts), "a a"));
}

TEST(Hostfile, NamesUsers) {
  EXPECT_TRUE(printed(run_with_hostfile(R"(x@a:2\nb user=y\nc)"), "x@a x@a y@b c"));
  EXPECT_TRUE(ended(run_with_hostfile("x.y@a"), 1, "oshrun: Open MPI cannot log in as x.y@a*"));
}

TEST(Hostfile, MaxSlotsIsNeverExceeded) {
  const std::string capped = R"(a slots=1 max_slots=2\nb max_slots=1\n)";
  EXPECT_TRUE(printed(run_with_hostfile(capped + "c", "-n 6"), "a a b c c c"));
  EXPECT_TRUE(ended(run_with_hostfile(capped, "-n 4"), 2, "oshrun: -n 4 does not fit: * 3 PEs*"));
  EXPECT_TRUE(ended(run_with_hostfile(capped, "--ppn 2"), 2, "*more than the max_slots of b\n"));
}

TEST(Hostfile, WarnsOfWhatOnlyMpichUnderstands) {
  const Result result = run_with_hostfile("a:2 binding=user:0,1");
  EXPECT_TRUE(ended(result, 0, "oshrun: warning: ignoring \"binding=user:0,1\" of host a\n"));
  EXPECT_EQ(result.out, "a a\n");
}

TEST(Hostfile, ABadLineIsNamed) {
  for (const auto& [line, message] : Cases{
           {"b slots=many", R"("many" is not a number of slots from 1 to 4096)"},
           {"b slots=0", R"("0" is not a number of slots*)"},
           {"b:4097", R"("4097" is not a number of slots*)"},
           {"b slots=", R"("" is not a number of slots*)"},
           {"b 4", R"("4" is not slots=N, max_slots=N or user=NAME)"},
           {"b slot=4", R"("slot=4" is not slots=N*)"},
           {"b:2 slots=3", "the slots of b are given twice"},
           {"b slots=3 max_slots=2", "b has more slots than its max_slots"},
           {"slots=4", R"("slots=4" is not a host name)"},
           {"`date`", R"("`date`" is not a host name)"},
           {"-b", R"("-b" is not a host name)"},
           {"x@a", "a was named before with another user"},
       }) {
    EXPECT_TRUE(ended(run_with_hostfile(R"(# hosts\r\na\n)" + line), 2,
                      "oshrun: hosts:3: " + message + "\n"));
  }
}

TEST(Hostfile, ABadFileIsNamed) {
  expect_refusals(R"(echo '# none' >empty; printf '\xFF\xFEa\0' >wide; )",
                  {{"--hostfile absent", R"(cannot read the hostfile "absent": No such file*)"},
                   {"--hostfile .", R"(cannot read the hostfile ".": Is a directory)"},
                   {"--hostfile empty", "empty names no host"},
                   {"--hostfile wide", "wide is not a hostfile in plain text (ASCII or UTF-8)"}});
}

}  // namespace
}  // namespace jobs
