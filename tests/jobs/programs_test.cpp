// Jobs of several programs: the colon on oshrun's line, and what different executables share.
#include "command.h"
#include "fake_launchers.h"
#include "hellos.h"
#include "transports.h"

namespace jobs {
namespace {

TEST(Programs, ThatAColonPartsAreOneJob) {
  EXPECT_TRUE(printed(
      run("oshrun -n 1 scenario hello : -n 2 scenario hello : -np 1 scenario hello"), hellos(4)));
}

TEST(Programs, HaveTheirOwnArgumentsAndVariables) {
  const std::string line =
      " -x A=all -n 1 sh -c 'echo $OSHRUN_PE/$OSHRUN_NPES $0 $A ${B-none}' first :"
      " -n 2 -x B=own sh -c 'echo $OSHRUN_PE/$OSHRUN_NPES $0 $A ${B-none}' second";
  const std::string lines = "0/3 first all none\n1/3 second all own\n2/3 second all own\n";
  for (const char* hosts : {"", " --host a,b"}) {
    const std::string oshrun = open_mpi_4() + "oshrun" + hosts;
    EXPECT_TRUE(printed(run(oshrun + line), lines)) << hosts;
    EXPECT_TRUE(
        printed(run((oshrun + " --dry-run").append(line + " >line; sh line 2>/dev/null")), lines))
        << hosts;
  }
}

TEST(Programs, MayHaveTheirOwnHosts) {
  const std::string where = " sh -c 'echo $OSHRUN_PE $FAKE_HOST'";
  EXPECT_TRUE(
      printed(run(open_mpi_4() + "oshrun --host b -n 1" + where + " : --host b,a -n 2" + where),
              "0 b\n1 b\n2 a"));
}

TEST(Programs, KeepAColonThatFollowsTwoDashes) {
  EXPECT_TRUE(printed(run("oshrun -n 1 -- echo a : -n 2 b"), "a : -n 2 b"));
  EXPECT_TRUE(printed(run("oshrun -n 1 echo a -- : b"), "a -- : b"));
  EXPECT_TRUE(printed(run("oshrun -n 1 echo a : -n 1 -- echo b : c"), "a\nb : c"));
  EXPECT_TRUE(printed(run("oshrun -n 1 echo a:b :: :c"), "a:b :: :c"));
}

TEST(Programs, ThatAreIncompleteAreRefusedWithAdvice) {
  const std::string advice = "; a colon starts another program, unless -- comes before it\n";
  EXPECT_TRUE(ended(run("oshrun -n 1 echo a : b"), 2, "*\"b\" needs a -n of its own" + advice));
  EXPECT_TRUE(ended(run("oshrun echo : -n 1 b"), 2, "*\"echo\" needs a -n of its own" + advice));
  EXPECT_TRUE(ended(run("oshrun -n 1 echo :"), 2, "*has no program" + advice));
  EXPECT_TRUE(ended(run("oshrun -n 1 scenario hello : -n 1 ./absent"), 127,
                    "oshrun: cannot run \"./absent\": No such file or directory\n"));
}

// Runs two PEs of one twin and a PE of the other.
Result run_twins(const std::string& over, const std::string& suffix, const std::string& mode) {
  return run(over + "a=$(type -P twin_a" + suffix + ") b=$(type -P twin_b" + suffix + "); " +
             "[ $(stat -c %s $a) = $(stat -c %s $b) ] && oshrun -n 2 $a " + mode + " : -n 1 $b " +
             mode);
}

TEST(Programs, OfEqualSizeShareTheHeapAndKnowThatTheyDiffer) {
  for (const std::string& over : transports()) {
    for (const char* suffix : {"", "_with_no_id"}) {
      EXPECT_TRUE(printed(run_twins(over, suffix, "heap"),
                          "a 0 reaches 0 1\na 1 reaches 0 1\nb 2 reaches 2"))
          << over << suffix;
    }
  }
}

TEST(Programs, OfEqualSizeShareNoVariable) {
  for (const std::string& over : transports()) {
    for (const std::string mode : {"put", "get", "broadcast"}) {
      EXPECT_TRUE(ended(run_twins(over, "", mode), 1,
                        "*the PEs run different executables: PE ? shares no global variable*"))
          << over << mode;
    }
  }
}

TEST(Programs, ThatAreCopiesOfOneFileShareTheirVariables) {
  for (const std::string name : {"twin_a", "twin_a_with_no_id"}) {
    EXPECT_TRUE(printed(
        run("a=$(type -P " + name + "); cp $a copy; oshrun -n 1 $a heap : -n 1 ./copy heap"),
        "a 0 reaches 0 1\na 1 reaches 0 1"));
  }
}

}  // namespace
}  // namespace jobs
