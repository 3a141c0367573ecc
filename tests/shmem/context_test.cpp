#include <gtest/gtest.h>
#include <shmem.h>

#include <set>
#include <vector>

#include "support/job.h"
#include "support/values.h"

namespace pgas::test {
namespace {

constexpr size_t kCount = 500;

shmem_team_t team_of(shmem_ctx_t ctx) {
  shmem_team_t team = SHMEM_TEAM_INVALID;
  EXPECT_EQ(shmem_ctx_get_team(ctx, &team), 0);
  return team;
}

// Sends data round the ring of all PEs, and relies on `complete` alone to deliver it.
void check_delivery(shmem_ctx_t ctx, Memory memory, const std::function<void()>& complete) {
  const Symmetric<int> dest(memory, kCount);
  const Symmetric<int> counter(memory);
  const std::vector<int> data = samples<int>(kCount, shmem_my_pe());
  shmem_ctx_int_put_nbi(ctx, dest.data(), data.data(), kCount, next_pe());
  for (int i = 0; i < 10; ++i) shmem_ctx_int_atomic_inc(ctx, counter.data(), next_pe());
  complete();
  shmem_sync_all();
  expect_elements("data", dest.data(), samples<int>(kCount, previous_pe()));
  EXPECT_EQ(counter[0], 10);
}

void check_works(shmem_ctx_t ctx) {
  for_each_memory(
      [&](Memory memory) { check_delivery(ctx, memory, [&] { shmem_ctx_quiet(ctx); }); });
}

TEST(Contexts, TheDefaultIsTheOneThatPlainCallsUse) {
  static shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;
  EXPECT_EQ(team_of(ctx), SHMEM_TEAM_WORLD);
  for_each_memory([](Memory memory) { check_delivery(ctx, memory, shmem_quiet); });
  check_works(ctx);
}

TEST(Contexts, WorkWithEveryOption) {
  for (const long options : {0L, SHMEM_CTX_SERIALIZED, SHMEM_CTX_PRIVATE, SHMEM_CTX_NOSTORE,
                             SHMEM_CTX_SERIALIZED | SHMEM_CTX_PRIVATE | SHMEM_CTX_NOSTORE}) {
    shmem_ctx_t ctx = SHMEM_CTX_INVALID;
    EXPECT_EQ(shmem_ctx_create(options, &ctx), 0);
    EXPECT_EQ(team_of(ctx), SHMEM_TEAM_WORLD);
    check_works(ctx);
    shmem_ctx_destroy(ctx);
  }
}

TEST(Contexts, DestroyCompletesWhatIsOutstanding) {
  for_each_memory([](Memory memory) {
    shmem_ctx_t ctx = SHMEM_CTX_INVALID;
    EXPECT_EQ(shmem_ctx_create(0, &ctx), 0);
    check_delivery(ctx, memory, [&] { shmem_ctx_destroy(ctx); });
  });
}

TEST(Contexts, DestroyingATeamCompletesItsShareableContexts) {
  for_each_memory([](Memory memory) {
    shmem_team_t team = SHMEM_TEAM_INVALID;
    shmem_ctx_t ctx = SHMEM_CTX_INVALID;
    EXPECT_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, shmem_n_pes(), nullptr, 0, &team),
              0);
    EXPECT_EQ(shmem_team_create_ctx(team, 0, &ctx), 0);
    check_delivery(ctx, memory, [&] { shmem_team_destroy(team); });
  });
}

TEST(Contexts, EachPeMayCreateADifferentNumber) {
  const auto count_on = [](int pe) { return 20 * (pe % 3); };
  const Symmetric<int> counter(Memory::kHeap);
  std::set<shmem_ctx_t> contexts;
  for (int i = 0; i < count_on(shmem_my_pe()); ++i) {
    shmem_ctx_t ctx = SHMEM_CTX_INVALID;
    EXPECT_EQ(shmem_ctx_create(0, &ctx), 0);
    contexts.insert(ctx);
    shmem_ctx_int_atomic_inc(ctx, counter.data(), next_pe());
  }
  EXPECT_EQ(std::ssize(contexts), count_on(shmem_my_pe()));
  for (shmem_ctx_t ctx : contexts) shmem_ctx_destroy(ctx);
  shmem_sync_all();
  EXPECT_EQ(counter[0], count_on(previous_pe()));
}

TEST(Contexts, NumberPesAsTheirTeamDoes) {
  const Symmetric<int> own_pe(Memory::kHeap, 1, shmem_my_pe());
  const Team reversed(Members::reversed());
  const Team alternate(Members::every_other(), reversed.get());
  for (shmem_team_t team : {reversed.get(), alternate.get(), SHMEM_TEAM_SHARED}) {
    if (team == SHMEM_TEAM_INVALID) continue;
    const Context context(team);
    EXPECT_EQ(team_of(context.get()), team);
    for (int rank = 0; rank < shmem_team_n_pes(team); ++rank) {
      EXPECT_EQ(shmem_ctx_int_g(context.get(), own_pe.data(), rank),
                shmem_team_translate_pe(team, rank, SHMEM_TEAM_WORLD));
    }
  }
}

TEST(Contexts, OfTeamsSplitFromTheWorldAreAtomicWithEachOther) {
  for_each_memory([](Memory memory) {
    const auto rounds = sized<long>(100);
    const Symmetric<long> counter(memory);
    const Team reversed(Members::reversed());
    const Context context(reversed.get());
    for (long round = 0; round < rounds; ++round) {
      shmem_long_atomic_inc(counter.data(), 0);
      shmem_ctx_long_atomic_inc(context.get(), counter.data(), shmem_n_pes() - 1);
    }
    shmem_ctx_quiet(context.get());
    shmem_barrier_all();
    EXPECT_EQ(counter[0], shmem_my_pe() == 0 ? 2 * rounds * shmem_n_pes() : 0);
  });
}

TEST(Contexts, TheInvalidTeamGivesTheInvalidContextWhichIsIgnored) {
  shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;
  EXPECT_NE(shmem_team_create_ctx(SHMEM_TEAM_INVALID, 0, &ctx), 0);
  EXPECT_EQ(ctx, SHMEM_CTX_INVALID);
  shmem_team_t team = SHMEM_TEAM_WORLD;
  EXPECT_NE(shmem_ctx_get_team(ctx, &team), 0);
  EXPECT_EQ(team, SHMEM_TEAM_INVALID);

  const int pe = 0;
  shmem_ctx_fence(ctx);
  shmem_ctx_quiet(ctx);
  shmem_ctx_pe_quiet(ctx, &pe, 1);
  shmem_ctx_session_start(ctx, SHMEM_CTX_SESSION_BATCH, nullptr, 0);
  shmem_ctx_session_stop(ctx);
  shmem_ctx_destroy(ctx);
  check_works(Context().get());
}

TEST(Contexts, SessionsChangeNoResult) {
  const Context created;
  const shmem_ctx_session_config_t too_few = {.total_ops = 2};
  for (shmem_ctx_t ctx : {SHMEM_CTX_DEFAULT, created.get()}) {
    shmem_ctx_session_start(ctx, SHMEM_CTX_SESSION_BATCH, nullptr, 0);
    check_works(ctx);
    shmem_ctx_session_start(ctx, 0, &too_few, SHMEM_CTX_SESSION_TOTAL_OPS);
    check_works(ctx);
    shmem_ctx_session_stop(ctx);
    shmem_ctx_session_stop(ctx);
    check_works(ctx);
  }
}

}  // namespace
}  // namespace pgas::test
