#include "support/scene.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <optional>

namespace pgas::test {
namespace {

enum class Via { kNoContext, kContext };

void play(Members members, Memory memory, Via via, const SceneBody& body) {
  SCOPED_TRACE(testing::Message() << members.size << " PEs from " << members.start << " by "
                                  << members.stride
                                  << (memory == Memory::kHeap ? ", heap" : ", static")
                                  << (via == Via::kContext ? ", on a context" : ""));
  constexpr ptrdiff_t kWatchedBytes = 4096;
  constexpr std::byte kUntouched{0xa5};
  const Block block(memory, 3 * Scene::kAreaBytes);
  auto* areas = static_cast<std::byte*>(block.data());
  std::fill_n(areas, kWatchedBytes, kUntouched);
  shmem_barrier_all();

  std::optional<Team> split;
  if (members.stride != 1 || members.size != shmem_n_pes()) split.emplace(members);
  shmem_team_t team = split ? split->get() : SHMEM_TEAM_WORLD;
  const int rank = members.rank_of(shmem_my_pe());
  if (rank >= 0) {
    std::optional<Context> context;
    if (via == Via::kContext) context.emplace(team);
    body({members, rank, team, context ? context->get() : SHMEM_CTX_INVALID, areas});
  }

  shmem_barrier_all();
  if (rank < 0) {
    EXPECT_EQ(std::count(areas, areas + kWatchedBytes, kUntouched), kWatchedBytes)
        << "a PE outside the group was written to";
  }
}

}  // namespace

void Scene::fence() const { ctx == SHMEM_CTX_INVALID ? shmem_fence() : shmem_ctx_fence(ctx); }
void Scene::quiet() const { ctx == SHMEM_CTX_INVALID ? shmem_quiet() : shmem_ctx_quiet(ctx); }

void Scene::barrier() const {
  quiet();
  EXPECT_EQ(shmem_team_sync(team), 0);
}

void for_each_world(const SceneBody& body) {
  play(Members::all(), Memory::kHeap, Via::kNoContext, body);
  play(Members::all(), Memory::kStatic, Via::kNoContext, body);
}

void for_each_route(const SceneBody& body) {
  for_each_world(body);
  play(Members::all(), Memory::kHeap, Via::kContext, body);
  play(Members::reversed(), Memory::kStatic, Via::kContext, body);
  play(Members::every_other(), Memory::kHeap, Via::kContext, body);
}

void for_each_team(const SceneBody& body) {
  for_each_world(body);
  play(Members::reversed(), Memory::kHeap, Via::kNoContext, body);
  play(Members::every_other(), Memory::kStatic, Via::kNoContext, body);
}

void for_each_active_set(const SceneBody& body) {
  for_each_world(body);
  play(Members::every_other(), Memory::kHeap, Via::kNoContext, body);
  if (shmem_n_pes() > 1) play({1, 1, shmem_n_pes() - 1}, Memory::kStatic, Via::kNoContext, body);
}

}  // namespace pgas::test
