// Standard input, output and error under oshrun.
#include <csignal>

#include "command.h"

namespace jobs {
namespace {

// What the scenario `pieces` writes to one stream of three PEs.
std::string letter_lines(char first, size_t length) {
  std::string lines;
  for (int pe = 0; pe < 3; ++pe) lines += std::string(length, static_cast<char>(first + pe)) + "\n";
  return lines;
}

TEST(Streams, LinesWrittenInPiecesWithPausesDoNotMix) {
  const Result result = run("oshrun -n 3 scenario pieces 3 4 150");
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(sorted_lines(result.out), sorted_lines(letter_lines('a', 12)));
  EXPECT_EQ(sorted_lines(result.err), sorted_lines(letter_lines('A', 12)));
}

TEST(Streams, OutputAndErrorsDoNotMixInOnePipe) {
  EXPECT_TRUE(printed(run("oshrun -n 3 scenario pieces 3 4 150 2>&1"),
                      letter_lines('a', 12) + letter_lines('A', 12)));
}

TEST(Streams, LinesLongerThanAPipeDoNotMix) {
  EXPECT_TRUE(printed(run("oshrun -n 3 scenario pieces 10 100000 0 2>&1"),
                      letter_lines('a', 1000000) + letter_lines('A', 1000000)));
}

TEST(Streams, EachPesLinesKeepTheirOrder) {
  EXPECT_TRUE(printed(run("oshrun -n 3 --tag-output seq 50000 >all && for pe in 0 1 2; do "
                          "grep -F \"[$pe] \" all | cut -c5- | cmp - <(seq 50000) || exit; done"),
                      ""));
}

TEST(Streams, BinaryOutputOfOnePePassesUnchanged) {
  EXPECT_TRUE(
      printed(run("head -c 1000000 /dev/urandom >data; oshrun -n 1 cat data | cmp - data"), ""));
}

TEST(Streams, TagsEachLineOnce) {
  EXPECT_TRUE(printed(run("oshrun -n 2 --tag-output scenario pieces 2 1 150 2>&1"),
                      "[0] aa\n[0] AA\n[1] bb\n[1] BB"));
  EXPECT_EQ(run("oshrun -n 1 --tag-output printf 'a\\n\\nb'").out, "[0] a\n[0] \n[0] b");
}

TEST(Streams, AddsANewlineOnlyBetweenUnfinishedLines) {
  EXPECT_EQ(run("oshrun -n 1 printf end").out, "end");
  EXPECT_EQ(run("oshrun -n 3 printf end").out, "end\nend\nend");
  EXPECT_EQ(run("oshrun -n 1 sh -c 'printf end; exit 3' 2>&1").out,
            "end\noshrun: PE 0 exited with status 3\n");
}

TEST(Streams, ShowsAPromptBeforeItIsAnswered) {
  for (const std::string others : {"silence", "chatter"}) {
    Command job("oshrun -n 2 scenario prompt " + others);
    job.await_out("name: ");
    job.type("Ada\n");
    const Result result = job.finish();
    EXPECT_EQ(result.status, 0);
    EXPECT_EQ(result.out, "name: hello, Ada\n");
  }
}

TEST(Streams, AFullStdioBufferOfPe0DoesNotHoldUpTheOthers) {
  Command job("oshrun -n 2 scenario news_after_a_full_buffer");
  job.await_out("news\n");
  std::string lines = "news\n";
  for (int i = 0; i < 500; ++i) lines += "012345678\n";
  EXPECT_TRUE(printed(job.finish(), lines));
}

TEST(Streams, InputGoesToPe0Only) {
  EXPECT_TRUE(printed(run("head -c 300000 /dev/zero | oshrun -n 3 scenario count_input"),
                      "PE 0 read 300000\nPE 1 read 0\nPE 2 read 0"));
}

TEST(Streams, ClosedStreamsActAsEmptyOnes) {
  EXPECT_TRUE(printed(run("oshrun -n 1 scenario count_input <&- 2>&-"), "PE 0 read 0"));
  EXPECT_TRUE(printed(run("oshrun -n 2 scenario hello >&-"), ""));
}

TEST(Streams, AReaderThatQuitsEndsTheJob) {
  const Result result = run("oshrun -n 3 scenario print_for_ever | head -n 1");
  EXPECT_TRUE(ended(result, 128 + SIGPIPE, "oshrun: PE ? was killed by signal 13 (SIGPIPE*"));
  EXPECT_EQ(result.out, "again\n");
  EXPECT_TRUE(ended(run("oshrun -n 3 scenario print_for_ever 2>&1 | true"), 128 + SIGPIPE, ""));
}

TEST(Streams, LostOutputFailsTheJob) {
  EXPECT_TRUE(ended(run("oshrun -n 1 scenario hello >/dev/full"), 1,
                    "oshrun: cannot write the job's output: No space left on device\n"));
  EXPECT_TRUE(ended(run("oshrun -n 2 scenario print_for_ever >/dev/full"), 128 + SIGPIPE,
                    "oshrun: cannot write the job's output: No space left on device\n*"));
}

}  // namespace
}  // namespace jobs
