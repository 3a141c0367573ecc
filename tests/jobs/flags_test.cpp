// The flags that job scripts have for Open MPI's oshrun and for Hydra. hosts_test.cpp and
// binding_test.cpp have those that place the PEs.
#include "command.h"
#include "fake_launchers.h"
#include "hellos.h"

namespace jobs {
namespace {

// Each flag must mean the same on this host, and through a launcher.
std::vector<std::string> both_ways() { return {"oshrun ", open_mpi_4() + "oshrun --host a,b "}; }

TEST(Flags, ThoseThatAskForWhatWeDoAnywayAreTakenSilently) {
  for (const std::string flags :
       {"--oversubscribe", "-oversubscribe", "--allow-run-as-root", "--map-by node", "-N 2",
        "--npernode=2", "--bind-to socket", "--stdin 0", "--map-by :OVERSUBSCRIBE"}) {
    EXPECT_TRUE(printed(run("oshrun -np 2 " + flags + " scenario hello"), hellos(2))) << flags;
  }
}

TEST(Flags, ThoseForAnotherLibraryArePassedOnWithOneLine) {
  for (const std::string& oshrun : both_ways()) {
    const Result result =
        run(oshrun +
            "-n 2 --mca spml ucx -mca btl ^openib --pmixmca gds hash -q -iface ib0 "
            "sh -c 'echo $OMPI_MCA_spml $OMPI_MCA_btl $PMIX_MCA_gds'");
    EXPECT_TRUE(ended(result, 0,
                      "oshrun: pgas itself ignores --mca spml, -mca btl, --pmixmca gds, -q, -iface "
                      "ib0; an MPI or a launcher in this job gets what is meant for it\n"));
    EXPECT_EQ(result.out, "ucx ^openib hash\nucx ^openib hash\n");
  }
  const std::string flags = "oshrun --dry-run --host a -iface ib0 --prefix /mpi --mca a b true";
  EXPECT_TRUE(matches(run(open_mpi_4() + flags).out, "env OMPI_MCA_a=b mpirun * --prefix /mpi *"));
  EXPECT_TRUE(matches(run(hydra() + flags).out, "* mpiexec.hydra * -iface ib0 -n 1 /*"));
}

TEST(Flags, ThoseWhoseMeaningWeCannotGiveAreRefused) {
  for (const auto& [flags, message] : std::initializer_list<std::pair<std::string, std::string>>{
           {"--rankfile ranks", "--rankfile is not supported; use --map-by*"},
           {"-disable-auto-cleanup", "-disable-auto-cleanup is not supported; a job ends*"},
           {"--stdin all", "--stdin all is not supported; standard input goes to PE 0"},
           {"--map-by seq", R"(--map-by "seq" is not valid; it takes slot, node, *)"},
           {"--map-by socket:SPAN", R"(--map-by "socket:SPAN" is not valid*)"},
           {"--map-by slot:PE=0", R"(--map-by "slot:PE=0" is not valid*)"},
           {"--map-by ppr:2", R"(--map-by "ppr:2" is not valid*)"},
           {"--map-by ''", R"(--map-by "" is not valid*)"},
           {"--rank-by span", R"(--rank-by "span" is not valid*)"},
           {"--bind-to socket:2", R"(--bind-to "socket:2" is not valid*)"},
           {"--mca 'a b' c", R"(--mca "a b" is not valid*)"},
           {"-outfile-pattern out", R"(-outfile-pattern "out" is not valid; * with %r *)"},
           {"-errfile-pattern %r.%t", R"(-errfile-pattern "%r.%t" is not valid*)"},
           {"-n 2 --map-by slot:PE=1000", "2 PEs with 1000 cores each do not fit on *"},
           {"-n 4096 --nooversubscribe", "-n 4096 does not fit: * oversubscription is refused"},
       }) {
    const Result result = run("oshrun " + flags + " touch ran");
    EXPECT_TRUE(ended(result, 2, "oshrun: " + message + "\n")) << flags;
    EXPECT_TRUE(result.files.empty());
  }
}

TEST(Flags, AllThatTheManualPageNamesAreKnown) {
  const Result result = run("grep -o '`-[-a-zA-Z]*' " OSHRUN_PAGE
                            " | tr -d '`' | sort -u | "
                            "xargs -n 1 oshrun 2>&1 >/dev/null");
  EXPECT_GT(sorted_lines(result.out).size(), 80U);
  EXPECT_FALSE(matches(result.out, "*unknown option*")) << result.out;
}

TEST(Flags, VariablesGoToAllProgramsOrToOne) {
  const std::string show = " sh -c 'echo $OSHRUN_PE $A $B $C $D $E'";
  const std::string job =
      "-genv A 'a 1' -genvlist C --mca mca_base_env_list 'D;E=e' -env B b -n 1" + show +
      " : -n 1 -env B=x=y" + show;
  for (const std::string& oshrun : both_ways()) {
    EXPECT_TRUE(
        printed(run(("export C=c D=d; " + oshrun).append(job)), "0 a 1 b c d e\n1 a 1 x=y c d e"));
    EXPECT_TRUE(printed(run("export A=a; " + oshrun + "-n 1 -genvall sh -c 'echo $A'"), "a"));
  }
}

TEST(Flags, EachProgramStartsInItsDirectory) {
  const std::string setup =
      "mkdir a b; printf '#!/bin/sh\\necho $OSHRUN_PE $(basename $(pwd -P))' >a/show; chmod +x "
      "a/show; ";
  for (const std::string& oshrun : both_ways()) {
    EXPECT_TRUE(
        printed(run(setup + oshrun + "-n 1 --wdir a ./show : -n 1 -wdir b ../a/show"), "0 a\n1 b"));
    EXPECT_TRUE(
        ended(run(oshrun + "-n 1 --wdir absent true"), 1,
              "oshrun: *cannot enter the directory \"absent\": No such file or directory\n"));
  }
  EXPECT_TRUE(printed(run("mkdir a; oshrun -n 1 --wdir a --trace t.json scenario hello "
                          "&>/dev/null; find . -type f"),
                      "./t.json"));
}

TEST(Flags, OutputGoesToAFileForEachPe) {
  const std::string say = " -n 2 sh -c 'echo out $OSHRUN_PE; echo err $OSHRUN_PE >&2'";
  const std::string show = "; cd d && grep -r ''";
  for (const std::string& oshrun : both_ways()) {
    const auto with = [&](const std::string& flags) {
      return run((oshrun + flags).append(say + show));
    };
    const Result copied = with("-l --output-filename d");
    EXPECT_EQ(sorted_lines(copied.out),
              sorted_lines("[0] out 0\n[1] out 1\n1/rank.0/stdout:out 0\n1/rank.0/stderr:err 0\n"
                           "1/rank.1/stdout:out 1\n1/rank.1/stderr:err 1\n"));
    EXPECT_EQ(sorted_lines(copied.err), sorted_lines("[0] err 0\n[1] err 1\n"));
    EXPECT_TRUE(printed(
        with("--output-filename d:nojobid,NOCOPY --merge-stderr-to-stdout"),
        "rank.0/stdout:out 0\nrank.0/stdout:err 0\nrank.1/stdout:out 1\nrank.1/stdout:err 1"));
    EXPECT_TRUE(printed(with("-errfile-pattern d/%r%%"), "out 0\nout 1\n0%:err 0\n1%:err 1"));
    EXPECT_TRUE(printed(with("-outfile-pattern d/%r -errfile-pattern ./d/%r"),
                        "0:out 0\n0:err 0\n1:out 1\n1:err 1"));
  }
  EXPECT_TRUE(printed(run("oshrun -n 10 --output-filename d true; ls d/1 | head -1"), "rank.00"));
}

TEST(Flags, AFileThatCannotTakeTheOutputFailsTheJob) {
  for (const std::string& oshrun : both_ways()) {
    EXPECT_TRUE(ended(run("touch d; " + oshrun + "-n 1 --output-filename d true"), 1,
                      "oshrun: *cannot write output to \"d/1/rank.0/stdout\": Not a directory\n"));
    EXPECT_TRUE(ended(run("ln -s /dev/full 0; " + oshrun + "-n 1 -outfile-pattern %r echo"), 1,
                      "oshrun: *No space left on device\n"));
  }
}

TEST(Flags, BindingsAreReportedAsThePesSeeThem) {
  for (const std::string& oshrun : both_ways()) {
    const Result result =
        run(oshrun +
            "-n 2 --bind-to hwthread --report-bindings sh -c 'echo oshrun: PE $OSHRUN_PE on "
            "$(uname -n) may run on CPUs $(sed -n s/^Cpus_allowed_list://p /proc/self/status)'");
    EXPECT_EQ(sorted_lines(result.err).size(), 2U);
    EXPECT_EQ(sorted_lines(result.err), sorted_lines(result.out));
  }
}

}  // namespace
}  // namespace jobs
