// oshrun's options, and how it finds and places the program.
#include <sched.h>

#include <algorithm>
#include <set>

#include "command.h"
#include "hellos.h"

namespace jobs {
namespace {

long cores() { return number_after(run("oshinfo").out, "cores "); }

// Each PE's CPUs, as the kernel lists them.
std::vector<std::string> bindings(const std::string& launcher) {
  const Result result = run(launcher + " grep Cpus_allowed_list /proc/self/status");
  EXPECT_TRUE(ended(result, 0, ""));
  return sorted_lines(result.out);
}

size_t distinct(const std::vector<std::string>& lines) {
  return std::set(lines.begin(), lines.end()).size();
}

TEST(Launch, TakesTheNumberOfPesInEverySpelling) {
  for (const std::string option : {"-n 3", "-np 3", "--np 3", "-n=3", "-n 1 -n 3", "-n 3 --"}) {
    EXPECT_TRUE(printed(run("oshrun " + option + " scenario hello"), hellos(3))) << option;
  }
}

TEST(Launch, StartsOnePeForEachCoreByDefault) {
  const std::string host = run("oshinfo").out;
  const long quota = matches(host, "*CPU quota*") ? number_after(host, "CPU quota ") : cores();
  EXPECT_TRUE(printed(run("oshrun scenario hello"), hellos(std::clamp(quota, 1L, cores()))));
}

TEST(Launch, RunsMorePesThanCores) {
  EXPECT_TRUE(printed(run("oshrun -n 64 scenario hello"), hellos(64)));
}

TEST(Launch, RefusesBadOptionsAndSaysWhatItTakes) {
  const std::pair<std::string, std::string> cases[] = {
      {"-n 0 true", R"(-n "0" is not valid; it takes a number of PEs from 1)"},
      {"-n -1 true", R"(-n "-1" is not valid;*)"},
      {"-n 4097 true", "-n 4097 does not fit: there is room for 4096 PEs*"},
      {"-np 1000000 true", "-n 1000000 does not fit*"},
      {"-n 4294967298 true", R"(-n "4294967298" is not valid;*)"},
      {"-n 2x true", R"(-n "2x" is not valid;*)"},
      {"-n true", R"(-n "true" is not valid;*)"},
      {"-n", "-n needs a value"},
      {"-n 2", "no program to run; see oshrun --help"},
      {"", "no program to run; see oshrun --help"},
      {"-x =1 true", R"(-x "=1" is not valid; it takes NAME or NAME=VALUE)"},
      {"--bind-to rack true", R"(--bind-to "rack" is not valid; it takes none, hwthread, core*)"},
      {"--timeout 0 true", R"(--timeout "0" is not valid; it takes a number of seconds above 0)"},
      {"--timeout 5s true", R"(--timeout "5s" is not valid;*)"},
      {"--timeout nan true", R"(--timeout "nan" is not valid;*)"},
      {"--timeout inf true", R"(--timeout "inf" is not valid;*)"},
      {"--tag-output=yes true", "--tag-output takes no value"},
      {"--frobnicate true", R"(unknown option "--frobnicate"; see oshrun --help)"},
  };
  for (const auto& [words, message] : cases) {
    EXPECT_TRUE(ended(run("oshrun " + words), 2, "oshrun: " + message + "\n")) << words;
  }
}

TEST(Launch, PrintsHelpAndVersion) {
  const Result help = run("oshrun --help");
  EXPECT_TRUE(ended(help, 0, ""));
  EXPECT_TRUE(matches(help.out,
                      "Usage: *-n N*--host *--hostfile *--ppn *-x "
                      "*--bind-to*--timeout*--tag-output*--dry-run*--version*"));
  EXPECT_TRUE(printed(run("oshrun -h"), help.out));
  EXPECT_TRUE(matches(run("oshrun --version").out, "oshrun from pgas " PROJECT_VERSION "*"));
  EXPECT_TRUE(ended(run("oshrun -V >/dev/full"), 1, "oshrun: cannot write*No space left*"));
}

TEST(Launch, SaysOnceThatAProgramCannotBeRun) {
  EXPECT_TRUE(ended(run("oshrun -n 3 ./absent"), 127,
                    "oshrun: cannot run \"./absent\": No such file or directory\n"));
  EXPECT_TRUE(ended(run("touch text; oshrun -n 3 ./text"), 126,
                    "oshrun: cannot run \"./text\": Permission denied\n"));
  EXPECT_TRUE(ended(run("oshrun -n 3 ."), 126, "oshrun: cannot run \".\": Permission denied\n"));
}

TEST(Launch, SearchesPathAndThenTheCurrentDirectory) {
  const std::string setup =
      "printf '#!/bin/sh\\necho here\\n' | tee scenario >only_here; chmod +x *; ";
  EXPECT_TRUE(printed(run(setup + "oshrun -n 1 scenario hello"), hellos(1)));
  EXPECT_TRUE(printed(run(setup + "oshrun -n 1 only_here"), "here"));
}

TEST(Launch, LeavesTheProgramsArgumentsAlone) {
  EXPECT_TRUE(printed(run("oshrun -n 1 printf '<%s>' -n 5 --help -- '' 'a b'"),
                      "<-n><5><--help><--><><a b>"));
}

TEST(Launch, PassesVariablesOn) {
  EXPECT_TRUE(printed(run("A=1 B=2 C=3 oshrun -n 2 -x B -x C=x=y -x D= sh -c "
                          "'echo $OSHRUN_PE/$OSHRUN_NPES $A $B $C ${D-unset}.'"),
                      "0/2 1 2 x=y .\n1/2 1 2 x=y ."));
  EXPECT_TRUE(ended(run("oshrun -x ABSENT true"), 0,
                    "oshrun: warning: -x ABSENT: no such variable is set\n"));
}

TEST(Launch, GivesEachPeCoresOfItsOwn) {
  const std::string one_each = " -n " + std::to_string(cores());
  for (const std::string launcher : {"oshrun", "oshrun --bind-to core"}) {
    EXPECT_EQ(distinct(bindings(launcher + one_each)), static_cast<size_t>(cores())) << launcher;
  }
  EXPECT_EQ(bindings("oshrun -n 1"), bindings(""));
}

TEST(Launch, BindsToOneCoreOnRequestHoweverManyPesThereAre) {
  const Result lone = run("oshrun -n 1 --bind-to core oshinfo");
  EXPECT_EQ(number_after(lone.out, "cores "), 1);
  const std::string twice = std::to_string(2 * cores());
  EXPECT_EQ(distinct(bindings("oshrun --bind-to core -n " + twice)), static_cast<size_t>(cores()));
}

TEST(Launch, DoesNotBindOnRequestOrWhenPesOutnumberCpus) {
  const std::string all = bindings("").at(0);
  EXPECT_EQ(bindings("oshrun -n 2 --bind-to none"), std::vector(2, all));
  const auto crowd = static_cast<size_t>(number_after(run("nproc").out, "")) + 1;
  EXPECT_EQ(bindings("oshrun -n " + std::to_string(crowd)), std::vector(crowd, all));
}

TEST(Launch, StaysWithinItsOwnCpus) {
  const std::string confined = "taskset -c " + std::to_string(sched_getcpu());
  EXPECT_EQ(bindings(confined + " oshrun"), bindings(confined));
  EXPECT_EQ(bindings(confined + " oshrun -n 2 --bind-to core"),
            std::vector(2, bindings(confined).at(0)));
}

TEST(Launch, RaisesTheLimitOnOpenFilesOnlyForItself) {
  EXPECT_TRUE(printed(run("ulimit -Sn 64; oshrun -n 40 sh -c 'ulimit -n' | uniq"), "64"));
  EXPECT_TRUE(ended(run("ulimit -n 64; oshrun -n 40 true"), 1,
                    "oshrun: 40 PEs need * open files, but the limit is 64; raise `ulimit -n`\n"));
}

TEST(Launch, WithoutALauncherAProgramIsAJobOfOne) {
  EXPECT_TRUE(printed(run("scenario hello"), hellos(1)));
}

}  // namespace
}  // namespace jobs
