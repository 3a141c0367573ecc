// --race names both lines of each race, and leaves the mended program alone.
#include <regex>
#include <set>

#include "places.h"

namespace jobs {
namespace {

const std::string kRace = "oshrun -n 3 --race ";

const std::vector<std::string> kCallScenes = {"two_writers",
                                              "two_puts_with_no_fence",
                                              "get_behind_a_fence",
                                              "barrier_for_another_context",
                                              "quiet_for_another_pe",
                                              "flag_with_no_fence",
                                              "wait_for_the_end_of_a_put",
                                              "fence_for_a_third_pe",
                                              "put_before_a_signal",
                                              "last_to_count",
                                              "put_outside_the_lock",
                                              "atomics_of_two_types",
                                              "atomics_of_two_domains",
                                              "broadcast_from_the_reader",
                                              "scan_downwards",
                                              "result_of_another_pe",
                                              "sync_of_other_pes",
                                              "strides_that_meet",
                                              "indices_that_meet",
                                              "buffer_of_two_calls",
                                              "request_of_another_put",
                                              "barrier_not_waited_for",
                                              "message_with_another_tag",
                                              "handler_with_no_fence",
                                              "block_with_a_new_life",
                                              "race_on_allowed_memory",
                                              "race_of_allowed_calls"};
const std::vector<std::string> kMemoryScenes = {
    "sync_for_a_barrier", "halo_overwritten_early", "result_on_the_stack", "source_reused",
    "copy_of_a_halo",     "bytes_side_by_side",     "volatile_flag"};
const std::vector<std::string> kPointerScenes = {
    "store_through_a_pointer", "flag_through_a_pointer", "atomic_through_a_pointer"};
const std::vector<std::string> kThreadScenes = {"posix mutex",
                                                "posix barrier",
                                                "posix semaphore",
                                                "posix join",
                                                "posix atomic",
                                                "posix fences",
                                                "posix mutex symmetric",
                                                "openmp_barrier",
                                                "openmp_sections",
                                                "openmp_critical",
                                                "openmp_task"};

std::set<std::string> all_of(const std::string& text, const std::string& pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1), {}};
}

void expect_both_lines(const Result& result) {
  EXPECT_EQ(all_of(result.err, R"( them .*at [a-z]+\.cp*:(\d+)\n)"),
            all_of(result.out, R"((\d+)\n)"))
      << result.err;
}

void expect_found(const std::string& start, const std::vector<std::string>& scenes) {
  for (const std::string& scene : scenes) {
    const std::string command = std::string(start).append(" ").append(scene);
    SCOPED_TRACE(command);
    const Result racy = run(command);
    EXPECT_TRUE(ended(racy, 1, "pgas: data race on PE *"));
    expect_both_lines(racy);
    EXPECT_TRUE(ended(run(command + " mended"), 0, ""));
  }
}

TEST(Calls, RaceWithNoRecompiling) { expect_found(kRace + "calls_only", kCallScenes); }
TEST(Calls, RaceInAnInstrumentedProgram) { expect_found(kRace + "instrumented", kCallScenes); }
TEST(Memory, RacesWithCalls) { expect_found(kRace + "instrumented", kMemoryScenes); }
TEST(Memory, RacesThroughPointers) { expect_found(kRace + "instrumented", kPointerScenes); }
TEST(Threads, Race) { expect_found(kRace + "instrumented", kThreadScenes); }
TEST(Cxx, Races) {
  expect_found(kRace + "cxx",
               {"pointer", "remote_call", "future", "update_and_read", "write_and_local"});
}

TEST(Calls, RaceBesideTheOtherModes) {
  for (const std::string& scene : kCallScenes) {
    if (scene == "block_with_a_new_life") continue;  // It frees memory that a put is on its way to.
    const std::string command = "oshrun -n 3 --race --check --shuffle=1 calls_only " + scene;
    EXPECT_TRUE(ended(run(command), 1, "*pgas: data race on PE *")) << scene;
    EXPECT_TRUE(ended(run(command + " mended"), 0, "*repeats it\n")) << scene;
  }
}

TEST(Clang, FindsTheSame) {
  for (const auto* scenes : {&kMemoryScenes, &kPointerScenes, &kThreadScenes})
    expect_found(kRace + "by_clang", *scenes);
}

TEST(BetweenNodes, TheSameRacesAreFound) {
  expect_found(kApart + kRace + "calls_only", kCallScenes);
  expect_found(kApart + kRace + "instrumented", kMemoryScenes);
  expect_found(kApart + kRace + "cxx", {"pointer", "remote_call", "update_and_read"});
}

TEST(Correct, ProgramsPass) {
  for (const std::string scene :
       {"flag_reset_by_a_third_pe", "counter_beside_another", "quiet_as_a_thread_exits",
        "reduction_that_its_team_finishes", "signals_that_interrupt_malloc",
        "loads_that_must_not_yield", "second_init"}) {
    EXPECT_TRUE(ended(run("oshrun -n 4 --race instrumented " + scene), 0, "")) << scene;
  }
}

TEST(Correct, ProgramsPassWithTheirOwnOperatorNew) {
  EXPECT_TRUE(ended(run(kRace + "own_new"), 0, ""));
}

TEST(Correct, TransfersMayOverflowTheHistory) {
  EXPECT_TRUE(
      ended(run("PGAS_RACE_HISTORY=1m " + kRace + "calls_only signal_behind_more_than_the_history"),
            0, "pgas: warning: --race has dropped history on 2 PEs*"));
}

TEST(Memory, IsNotCheckedWithoutTheFlagOfOshrun) {
  EXPECT_TRUE(ended(run("oshrun -n 3 instrumented sync_for_a_barrier"), 0, ""));
  EXPECT_TRUE(ended(run("oshrun -n 3 instrumented posix atomic mended"), 0, ""));
}

TEST(Threads, AreFollowedWithNoRecompiling) {
  for (const std::string order : {"mutex", "barrier", "semaphore", "join"}) {
    const std::string command = "oshrun -n 3 --race calls_only posix by_a_call " + order;
    const Result racy = run(command);
    EXPECT_TRUE(matches(racy.err, "pgas: *data race on PE 0, *")) << order;
    expect_both_lines(racy);
    EXPECT_TRUE(ended(run(command + " mended"), 0, "")) << order;
  }
}

TEST(Threads, FailNoJobWhoseAtomicsAreUnseen) {
  EXPECT_TRUE(ended(run(kRace + "calls_only posix by_a_call atomic mended"), 0,
                    "pgas: warning: possible data race on PE 0, 8 bytes of private memory at *"
                    "  Threads may have ordered them unseen. To be sure, compile with --race*"
                    "pgas: warning: --race has found 1 possible data race\n"));
}

TEST(Fortran, NamesImagesAndLines) {
  for (int gfortran = 0; gfortran < GFORTRANS; ++gfortran) {
    const std::string program = kRace + "coarrays" + std::to_string(gfortran) + " ";
    EXPECT_TRUE(ended(run(program + "none"), 1,
                      "pgas: data race on image 3, bytes 8 to 11 of the block allocated at *\n"
                      "  image 1 wrote them *at coarrays.f90:11\n"
                      "  image 3 read them at coarrays.f90:21\n"
                      "  No statement orders the two\n*"));
    for (const std::string order : {"all", "images", "event"})
      EXPECT_TRUE(printed(run(program + order), "42\n")) << program << order;
  }
}

TEST(Reports, SayWhichCallFellShort) {
  EXPECT_TRUE(ended(run(kRace + "instrumented sync_for_a_barrier"), 1,
                    "pgas: data race on PE 2, bytes 72 to 79 of the block allocated at scenes.h:*\n"
                    "  PE 0 wrote them with shmem_long_p at memory.c:8\n"
                    "  PE 2 read them at memory.c:10\n"
                    "  PE 0 called shmem_sync_all at memory.c:9, which does not complete puts. Use "
                    "shmem_barrier_all\noshrun: *"));
  for (const auto& [scene, advice] : std::vector<std::pair<std::string, std::string>>{
           {"two_writers", "No barrier, lock, flag or message orders the two"},
           {"two_puts_with_no_fence",
            "Nothing orders the second after the first. Call shmem_fence*"},
           {"get_behind_a_fence", "Nothing has completed the first. Call shmem_quiet between them"},
           {"barrier_for_another_context",
            "PE 0 called shmem_barrier_all *. Call shmem_ctx_quiet first"},
           {"flag_with_no_fence", "PE 0 called shmem_long_p *. Call shmem_fence first*"},
           {"fence_for_a_third_pe", "PE 0 called shmem_long_atomic_inc *. Call shmem_quiet first"},
           {"request_of_another_put", "Nothing has completed the first. Wait for its request"},
           {"atomics_of_two_types", "Atomics exclude each other only if they have one type"}}) {
    EXPECT_TRUE(ended(run("PGAS_RACE=Yes oshrun -n 3 calls_only " + scene), 1,
                      std::string("*\n  ").append(advice).append("\noshrun: *")));
  }
}

TEST(Reports, NameEachPairOfLinesOnceIfTheJobGoesOn) {
  const Result result = run("oshrun -n 3 --race=continue calls_only two_races_many_times");
  EXPECT_TRUE(ended(result, 1, "*pgas: --race has found 2 data races\n*"));
  EXPECT_TRUE(matches(result.err, "*bytes 0 to 7 of the variable flag\n*"));
  EXPECT_FALSE(matches(result.err, "*data race on*data race on*data race on*"));
  EXPECT_EQ(result.out, "went on\n");
}

TEST(Reports, ComeBeforeAGlobalExit) {
  EXPECT_TRUE(
      ended(run(kRace + "calls_only race_before_a_global_exit"), 1, "pgas: data race on PE 0*"));
}

TEST(Reports, FailNoJobThatMaySynchronizeUnseen) {
  EXPECT_TRUE(
      ended(run(kRace + "env LD_PRELOAD=" FAKE_MPI " calls_only two_writers"), 0,
            "pgas: warning: possible data race on PE 2*  MPI may have ordered them unseen\n*"
            "pgas: warning: --race cannot see the synchronization of MPI*"));
  EXPECT_TRUE(
      ended(run(kRace + "calls_only race_after_a_pointer"), 0,
            "pgas: warning: possible data race on PE 0*through shmem_ptr may have ordered*"));
  EXPECT_TRUE(
      ended(run(kRace + "instrumented race_after_a_pointer"), 1, "pgas: data race on PE 0*"));
}

TEST(Reports, SayThatHistoryWasDroppedAndInventNothing) {
  const std::string program = kRace + "calls_only long_and_correct ";
  const Result whole = run(program + "1");
  const Result bounded = run("PGAS_RACE_HISTORY=1m " + program + "4");
  EXPECT_TRUE(ended(whole, 0, ""));
  EXPECT_TRUE(ended(bounded, 0, "pgas: warning: --race has dropped history on 1 PE, *HISTORY\n"));
  EXPECT_LT(number_after(bounded.out, "KiB: ") + 20'000, number_after(whole.out, "KiB: "));
}

TEST(Reports, RefuseBadInput) {
  EXPECT_TRUE(ended(run("oshrun --race=often true"), 2, "oshrun: --race \"often\" is not valid*"));
  EXPECT_TRUE(ended(run("oshrun -n 1 --race calls_only end_with_no_begin"), 1,
                    "pgas: PE 0: shmemx_race_end: this thread has no shmemx_race_begin to end\n*"));
  EXPECT_TRUE(
      ended(run("oshcc --race -static a.c"), 1, "oshcc: --race is not possible with -static\n"));
}

}  // namespace
}  // namespace jobs
