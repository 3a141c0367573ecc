// main() has initialized the library once, and each test leaves it that way.
#include <gtest/gtest.h>
#include <shmem.h>

#include <array>
#include <cstring>

#include "support/job.h"

namespace pgas::test {
namespace {

static_assert(SHMEM_THREAD_SINGLE < SHMEM_THREAD_FUNNELED &&
              SHMEM_THREAD_FUNNELED < SHMEM_THREAD_SERIALIZED &&
              SHMEM_THREAD_SERIALIZED < SHMEM_THREAD_MULTIPLE);

bool is_initialized() {
  int initialized = -1;
  shmem_query_initialized(&initialized);
  return initialized != 0;
}

int thread_level() {
  int level = -1;
  shmem_query_thread(&level);
  return level;
}

void init_multiple() {
  int provided = -1;
  EXPECT_EQ(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided), 0);
  EXPECT_EQ(provided, SHMEM_THREAD_MULTIPLE);
}

// Uses each kind of state that start-up builds: memory, teams, contexts and collectives.
void expect_working_job() {
  for_each_memory([](Memory memory) {
    const Symmetric<int> value(memory);
    const Team reversed(Members::reversed());
    shmem_ctx_int_p(Context(reversed.get()).get(), value.data(), 1 + shmem_my_pe(), shmem_my_pe());
    shmem_barrier_all();
    EXPECT_EQ(value[0], shmem_n_pes() - shmem_my_pe());
    EXPECT_EQ(shmem_int_sum_reduce(reversed.get(), value.data(), value.data(), 1), 0);
    EXPECT_EQ(value[0], shmem_n_pes() * (shmem_n_pes() + 1) / 2);
  });
}

TEST(Query, EveryPeHasItsOwnNumber) {
  const Symmetric<int> claims(Memory::kHeap, shmem_n_pes());
  shmem_int_atomic_inc(&claims[shmem_my_pe()], 0);
  shmem_barrier_all();
  for (int pe = 0; pe < shmem_n_pes(); ++pe) EXPECT_EQ(shmem_int_atomic_fetch(&claims[pe], 0), 1);
  EXPECT_EQ(_my_pe(), shmem_my_pe());
  EXPECT_EQ(_num_pes(), shmem_n_pes());
}

TEST(Query, VersionAndNameMatchTheHeader) {
  int major = 0;
  int minor = 0;
  shmem_info_get_version(&major, &minor);
  EXPECT_EQ(major, 1);
  EXPECT_EQ(minor, 6);
  EXPECT_EQ(major, SHMEM_MAJOR_VERSION);
  EXPECT_EQ(minor, SHMEM_MINOR_VERSION);

  std::array<char, SHMEM_MAX_NAME_LEN + 1> name{};
  name.fill('?');
  shmem_info_get_name(name.data());
  EXPECT_EQ(name.back(), '?');
  name.back() = '\0';
  EXPECT_STREQ(name.data(), SHMEM_VENDOR_STRING);
}

TEST(Query, AnyThreadMayAsk) {
  const int pe = shmem_my_pe();
  run_threads(2, [&](int /*thread*/) {
    EXPECT_TRUE(is_initialized());
    EXPECT_EQ(thread_level(), SHMEM_THREAD_MULTIPLE);
    EXPECT_EQ(shmem_my_pe(), pe);
  });
}

TEST(Pcontrol, ChangesNothing) {
  shmem_pcontrol(0);
  shmem_pcontrol(3, "tool", 1.5);
  expect_working_job();
}

TEST(Init, NestsAndAnInnerFinalizeIsABarrierThatFreesNothing) {
  const Symmetric<int> slot(Memory::kHeap, 1, -1);
  shmem_init();
  init_multiple();
  const Team reversed(Members::reversed());
  const Context context(reversed.get());

  shmem_int_p(slot.data(), shmem_my_pe(), next_pe());
  shmem_finalize();
  EXPECT_EQ(slot[0], previous_pe());
  shmem_finalize();

  EXPECT_TRUE(is_initialized());
  EXPECT_EQ(thread_level(), SHMEM_THREAD_MULTIPLE);
  EXPECT_EQ(shmem_ctx_int_g(context.get(), slot.data(), shmem_n_pes() - 1), shmem_n_pes() - 1);
  expect_working_job();
}

TEST(Init, CanBeRepeatedAtEveryThreadLevel) {
  const int pe = shmem_my_pe();
  const int n_pes = shmem_n_pes();
  for (const int requested : {SHMEM_THREAD_SINGLE, SHMEM_THREAD_FUNNELED, SHMEM_THREAD_SERIALIZED,
                              SHMEM_THREAD_MULTIPLE}) {
    shmem_finalize();
    EXPECT_FALSE(is_initialized());

    int provided = -1;
    EXPECT_EQ(shmem_init_thread(requested, &provided), 0);
    EXPECT_TRUE(is_initialized());
    EXPECT_GE(provided, requested);
    EXPECT_EQ(thread_level(), provided);
    EXPECT_EQ(shmem_my_pe(), pe);
    EXPECT_EQ(shmem_n_pes(), n_pes);
    expect_working_job();
  }
}

TEST(Finalize, CompletesPendingPutsAndGlobalsOutliveIt) {
  static int slot = -1;
  const int sender = previous_pe();
  const int pe = shmem_my_pe();
  shmem_int_put_nbi(&slot, &pe, 1, next_pe());
  shmem_finalize();
  EXPECT_EQ(slot, sender);

  slot = 100 + pe;
  init_multiple();
  shmem_barrier_all();
  EXPECT_EQ(shmem_int_g(&slot, sender), 100 + sender);
}

TEST(Finalize, ReleasesWhatTheProgramLeftBehind) {
  constexpr size_t kBytes = 10'000;
  for (int round = 0; round < 3; ++round) {
    auto* block = static_cast<char*>(shmem_calloc(kBytes, 1));
    EXPECT_EQ(std::count(block, block + kBytes, 0), kBytes);
    std::memset(block, 0xff, kBytes);

    // Two rounds of these would pass the limit on teams.
    shmem_team_t row = SHMEM_TEAM_INVALID;
    shmem_team_t alone = SHMEM_TEAM_INVALID;
    EXPECT_EQ(
        shmem_team_split_2d(SHMEM_TEAM_WORLD, shmem_n_pes(), nullptr, 0, &row, nullptr, 0, &alone),
        0);
    for (int count = 0; count < 1100; ++count) {
      shmem_team_t team = SHMEM_TEAM_INVALID;
      EXPECT_EQ(shmem_team_split_strided(alone, 0, 1, 1, nullptr, 0, &team), 0);
    }
    shmem_ctx_t ctx = SHMEM_CTX_INVALID;
    EXPECT_EQ(shmem_team_create_ctx(row, 0, &ctx), 0);

    shmem_finalize();
    init_multiple();
  }
  expect_working_job();
}

}  // namespace
}  // namespace pgas::test
