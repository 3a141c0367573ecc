// The page of --profile as a browser shows it, and the file of --trace.
#include <algorithm>

#include "places.h"

namespace jobs {
namespace {

std::string page_of(const std::string& job) {
  const Result result = run(job + " && render page.html");
  EXPECT_TRUE(ended(result, 0, ""));
  EXPECT_EQ(result.files, std::vector<std::string>{"page.html"});
  return result.out;
}

void expect_ring(const std::string& settings) {
  const std::string page = page_of(settings + "oshrun -n 4 --profile page.html program ring");
  EXPECT_TRUE(matches(page, "*<h1>Profile of 4 PEs, over *>program ring</p>*"));
  EXPECT_TRUE(matches(page, "*<title>PE 3 to PE 0: 2.93 KiB in 3 operations</title>*"));
  EXPECT_TRUE(matches(page, "*<title>PE 2 to PE 1: 8 B in 1 operations</title>*"));
  EXPECT_FALSE(matches(page, "*PE 0 to PE 2*"));
  EXPECT_TRUE(matches(page, "*<td>shmem_putmem</td><td *%</td><td>12</td>*"));
  EXPECT_TRUE(matches(page, "*<td>1 KiB</td><td style=\"--share: 100.0%\">12</td>*"));
  EXPECT_FALSE(matches(page, "*hot spot*"));
}

TEST(Profile, ShowsTrafficCallsAndSizes) { expect_ring(""); }
TEST(BetweenNodes, ProfilesAreBroughtTogether) { expect_ring(kApart); }

// The number of the first line of workloads.c that has `text`.
std::string line_with(const std::string& text) {
  const std::string found = run("grep -nF '" + text + "' " WORKLOADS).out;
  return found.substr(0, found.find(':'));
}

TEST(Profile, ListsTheCostliestLinesFirst) {
  const std::string page = page_of("oshrun -n 3 --profile page.html program ring uneven");
  EXPECT_TRUE(matches(page, "*<th>Of that, waiting</th></tr>\n<tr><td>workloads.c:" +
                                line_with("shmem_barrier_all") +
                                "</td><td>shmem_barrier_all</td><td *%</td><td>3</td><td></td>"
                                "<td>* ms</td><td>* ms</td></tr>*<h2>Calls*"));
  EXPECT_TRUE(
      matches(page, "*<td>workloads.c:" + line_with("shmem_putmem") +
                        "</td><td>shmem_putmem</td><td *%</td><td>9</td><td>8.79 KiB</td>*"));
}

TEST(Profile, ShowsFileNamesAsText) {
  const std::string page = page_of("oshrun -n 1 --profile page.html program odd_file");
  EXPECT_TRUE(matches(page, "*<td>&lt;img src=x&gt;&amp;lt;.c:3</td><td>shmem_long_p</td>*"));
  EXPECT_FALSE(matches(page, "*<img*"));
}

TEST(Profile, CoversOnlyThePhasesThatPcontrolMarks) {
  const std::string page = page_of("oshrun -n 2 --profile page.html program phases");
  EXPECT_TRUE(matches(page, "*<title>PE 1 to PE 0: 32 B in 4 operations</title>*"));
  EXPECT_FALSE(matches(page, "*shmem_long_p*"));
  EXPECT_FALSE(matches(page, "*shmem_finalize*"));
  // With the pauses, the run has taken more than a second.
  const size_t end_of_title = page.find("</h1>");
  EXPECT_NE(page.substr(end_of_title - 2, 2), " s");
}

TEST(Trace, CoversOnlyThePhasesThatPcontrolMarks) {
  const std::string get = " shmem_long_g(8, 0)";
  EXPECT_TRUE(printed(run("oshrun -n 1 --trace t.json program phases && summarize_trace.py t.json"),
                      "PE 0: 4 calls:" + get + get + get + get + "\n"));
}

// Prints the profile's source, and a summary of the trace.
Result cut_short(const std::string& settings, const std::string& how) {
  return run(settings + "oshrun -n 3 --profile p.html --trace t.json program cut_short " + how +
             "; status=$?; cat p.html; summarize_trace.py t.json; exit $status");
}

void expect_reports_after_global_exit(const std::string& settings) {
  for (const std::string how : {"0 0 wait", "2 0 wait", "1 0 compute", "0 0 compute",
                                "2 0 finalize", "0 0 exit", "2 0 put"}) {
    const Result result = cut_short(settings, how);
    const bool may_fill_the_trace = how == "2 0 put";
    EXPECT_TRUE(ended(result, 0, may_fill_the_trace ? "*" : "")) << how;
    EXPECT_TRUE(matches(result.out,
                        "*<td>shmem_putmem</td><td *%</td><td>3</td><td>2.93 KiB*</html>\n"
                        "PE 0: * shmem_putmem(1000, 1)*\nPE 1: * shmem_putmem(1000, 2)*\n"
                        "PE 2: * shmem_putmem(1000, 0)*"))
        << how;
  }
  const Result at_once = cut_short(settings, "2 5 at_once");
  EXPECT_TRUE(ended(at_once, 5, "oshrun: PE 2 called shmem_global_exit with status 5\n"));
  EXPECT_TRUE(matches(at_once.out, "*</html>\nPE 0: *\nPE 1: *\nPE 2: 0 calls:\n"));
}

TEST(Profile, AndTraceAreWrittenAfterAGlobalExit) { expect_reports_after_global_exit(""); }
TEST(BetweenNodes, ReportsAreWrittenAfterAGlobalExit) { expect_reports_after_global_exit(kApart); }

TEST(Profile, CountsTheWaitsThatAGlobalExitCutsShort) {
  EXPECT_TRUE(matches(cut_short("", "1 0 wait").out,
                      "*<td>shmem_long_wait_until</td><td *%</td><td>2</td>*"
                      "PE 0: 3 calls: * shmem_long_wait_until\nPE 1: 2 calls: *"));
}

void expect_a_stopped_pe_to_be_left_out(const std::string& settings) {
  const Result result = cut_short(settings, "2 0 stop");
  EXPECT_TRUE(
      ended(result, 0, "pgas: PE 0: warning: the reports leave out PE 1, *PE 1 was killed*"));
  EXPECT_TRUE(
      matches(result.out, "*<li>The records of PE 1 are missing*</html>\nPE 0: *\nPE 2: *"));
}

TEST(Profile, LeavesOutAPeThatIsStoppedAtAGlobalExit) { expect_a_stopped_pe_to_be_left_out(""); }
TEST(BetweenNodes, ReportsLeaveOutAStoppedPe) { expect_a_stopped_pe_to_be_left_out(kApart); }

TEST(Profile, ThatCannotBeWrittenDoesNotChangeAGlobalExit) {
  EXPECT_TRUE(
      ended(run("oshrun -n 2 --trace /dev/full program cut_short 1 0 wait"), 0,
            "pgas: PE 0: shmem_global_exit: warning: cannot write \"/dev/full\": No space*"));
}

TEST(Profile, NamesAHotSpotAndItsSetting) {
  const std::string page = page_of("oshrun -n 4 --profile page.html program flood");
  EXPECT_TRUE(matches(page, "*<li>PE 0 is a hot spot: it is the target of 100% of*"));
  EXPECT_TRUE(matches(
      page, "*senders to PE 0 waited *% of the run for credits; see PGAS_AM_MAILBOX_SIZE*"));
  EXPECT_TRUE(matches(page, "*>am.handled</td><td>15,000</td><td>15,000 on PE 0</td>*"));
}

TEST(Profile, NamesThePeThatOthersWaitFor) {
  EXPECT_TRUE(matches(page_of("oshrun -n 3 --profile page.html program ring uneven"),
                      "*<li>The work is uneven: PE 1 computes for *"));
}

TEST(Profile, StaysReadableAt256Pes) {
  const std::string page = page_of("oshrun -n 256 --profile page.html program ring uneven");
  EXPECT_TRUE(matches(page, "*<title>PEs 252-255 to PEs 0-3: 2.93 KiB in 3 operations</title>*"));
  EXPECT_LE(number_after(page, "<!-- width "), 1000);
  EXPECT_GE(number_after(page.substr(page.rfind("<!--")), "cell "), 5);
  EXPECT_EQ(number_after(page, "overlapping labels "), 0);
}

TEST(Profile, ShowsArgumentsAsText) {
  const std::string page =
      page_of(R"(oshrun -n 1 --profile page.html program ring '</title><img src=x>' '&lt;"{}')");
  EXPECT_TRUE(matches(page, R"(*>program ring &lt;/title&gt;&lt;img src=x&gt; &amp;lt;"{}</p>*)"));
  EXPECT_FALSE(matches(page, "*<img*"));
}

TEST(Profile, RefusesAPathThatCannotBeWrittenBeforeTheJobStarts) {
  for (const std::string option :
       {"--profile no/such.html", "--trace .", "-x PGAS_PROFILE=/proc/page"}) {
    const Result result = run("oshrun " + option + " echo started");
    EXPECT_TRUE(ended(result, 2, "oshrun: cannot write \"*\": *"));
    EXPECT_EQ(result.out, "");
  }
  EXPECT_TRUE(ended(run("PGAS_TRACE=no/such.json program hello"), 1,
                    "pgas: PE 0: shmem_init: cannot write \"no/such.json\": No such file*"));
  EXPECT_TRUE(ended(run("oshrun --profile a --trace ./a true"), 2, "*cannot both be*"));
}

TEST(Profile, NeverOverwritesAProgram) {
  for (const std::string option : {"--profile", "--trace"}) {
    const Result result = run("echo old >wrapper; chmod +x wrapper; oshrun -n 1 " + option +
                              " ./wrapper program ring; status=$?; cat wrapper; exit $status");
    EXPECT_TRUE(ended(result, 2, "oshrun: cannot write \"./wrapper\": it is a program*"));
    EXPECT_EQ(result.out, "old\n");
  }
}

TEST(Profile, ReplacesAnOldReportThatIsMarkedExecutable) {
  EXPECT_TRUE(printed(run("touch a.html a.json; chmod +x a.html a.json; "
                          "oshrun -n 1 --profile a.html --trace a.json program ring && "
                          "grep -l shmem_putmem a.html a.json"),
                      "a.html\na.json\n"));
}

TEST(Profile, OfAJobThatFailsLeavesFilesAsTheyWere) {
  const Result result =
      run("echo old >a; oshrun -n 3 --profile a --trace b program mistake lock >/dev/null; cat a");
  EXPECT_EQ(result.out, "old\n");
  EXPECT_EQ(result.files, std::vector<std::string>{"a"});
}

TEST(Profile, SaysSoIfTheDiskIsFull) {
  EXPECT_TRUE(ended(run("oshrun -n 2 --profile /dev/full program ring"), 1,
                    "pgas: PE 0: shmem_finalize: cannot write \"/dev/full\": No space left*"));
}

TEST(Trace, HasATrackForEachPe) {
  const std::string calls =
      ": 6 calls: shmem_putmem(1000, #) shmem_putmem(1000, #) shmem_putmem(1000, #) "
      "shmem_long_g(8, #) shmem_barrier_all shmem_finalize\n";
  const auto track = [&](char pe, char other) {
    std::string line = std::string("PE ") + pe + calls;
    std::ranges::replace(line, '#', other);
    return line;
  };
  EXPECT_TRUE(printed(run("oshrun -n 2 --trace t.json program ring && summarize_trace.py t.json"),
                      track('0', '1') + track('1', '0')));
}

TEST(Trace, StopsAtItsCapAndSaysSo) {
  const Result result =
      run("oshrun -n 2 --trace t.json program many_calls 200009 && summarize_trace.py t.json");
  EXPECT_TRUE(ended(result, 0, "*room for the first 200000 calls of each PE, and leaves out 20\n"));
  EXPECT_TRUE(matches(result.out, "PE 0: 200000 calls: *\nPE 1: 200000 calls: *"));
}

}  // namespace
}  // namespace jobs
