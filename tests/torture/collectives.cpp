// A phase in which some teams each make a few collective calls.
#include <algorithm>
#include <functional>
#include <utility>

#include "world.hpp"

namespace torture {
namespace {

using Pes = std::vector<int>;

// This PE's team, and the members of all.
struct Split {
  shmem_team_t own = SHMEM_TEAM_INVALID;
  std::vector<Pes> teams;
};

Split split_strided(World& world) {
  const int start = world.any_pe();
  const int stride = 1 + static_cast<int>(world.below(2));
  Pes members(1 + world.below((world.n_pes() - start - 1) / stride + 1));
  for (int pe = start; int& member : members) member = std::exchange(pe, pe + stride);
  Split split{.teams = {members}};
  shmem_team_split_strided(SHMEM_TEAM_WORLD, start, stride, static_cast<int>(members.size()),
                           nullptr, 0, &split.own);
  return split;
}

Split split_by_color(World& world) {
  Split split{.teams = std::vector<Pes>(1 + world.below(2))};
  std::vector<int> keys(world.n_pes());
  int own_color = 0;
  for (int pe = 0; pe < world.n_pes(); ++pe) {
    const size_t color = world.below(split.teams.size());
    if (pe == world.me()) own_color = static_cast<int>(color);
    split.teams[color].push_back(pe);
    keys[pe] = world.any_pe();
  }
  std::erase(split.teams, Pes());
  for (Pes& team : split.teams)
    std::ranges::stable_sort(team, {}, [&](int pe) { return keys[pe]; });
  shmemx_team_split(SHMEM_TEAM_WORLD, own_color, keys[world.me()], nullptr, 0, &split.own);
  return split;
}

void add_arrays(void* left, const void* right, size_t count, void* /*user*/) {
  auto* sums = static_cast<Word*>(left);
  std::transform(sums, sums + count, static_cast<const Word*>(right), sums, std::plus());
}

// One call of one team. Only members make it, but all PEs enter it in their model.
class Collective {
 public:
  Collective(World& world, const Pes& members, shmem_team_t team, Chunk dest, Chunk source)
      : world_(world),
        members_(members),
        team_(team),
        dest_(dest),
        source_(source),
        rank_(static_cast<size_t>(std::ranges::find(members, world.me()) - members.begin())) {}

  void run() {
    const size_t kind = world_.below(7);
    const size_t each = world_.below(world_.words() / members_.size() + 1);
    const size_t count = world_.below(world_.words() + 1);
    if (kind == 0) return broadcast(count);
    if (kind == 1) return collect(each, /*equal=*/true);
    if (kind == 2) return collect(each, /*equal=*/false);
    if (kind == 3) return all_to_all(each);
    if (kind == 4) return scan(count);
    sum(count, /*by_request=*/kind == 5);
  }

 private:
  void broadcast(size_t count) {
    const size_t root = world_.below(members_.size());
    give_all({source_of(root), source_of(root) + count});
    if (is_member()) shmem_broadcast(team_, dest(), source(), count, static_cast<int>(root));
  }

  void collect(size_t each, bool equal) {
    Words all;
    size_t own = 0;
    for (size_t rank = 0; rank < members_.size(); ++rank) {
      const size_t count = equal ? each : world_.below(each + 1);
      all.insert(all.end(), source_of(rank), source_of(rank) + count);
      if (rank == rank_) own = count;
    }
    give_all(all);
    if (is_member())
      (equal ? shmem_uint64_fcollect : shmem_uint64_collect)(team_, dest(), source(), own);
  }

  void all_to_all(size_t each) {
    for (size_t to = 0; to < members_.size(); ++to) {
      for (size_t from = 0; from < members_.size(); ++from) {
        std::copy_n(source_of(from) + to * each, each, dest_of(to) + from * each);
      }
    }
    if (is_member()) shmem_alltoall(team_, dest(), source(), each);
  }

  void scan(size_t count) {
    Words sums(count);
    for (size_t rank = 0; rank < members_.size(); ++rank) {
      add_arrays(sums.data(), source_of(rank), count, nullptr);
      std::ranges::copy(sums, dest_of(rank));
    }
    if (is_member()) shmem_sum_inscan(team_, dest(), source(), count);
  }

  void sum(size_t count, bool by_request) {
    Words sums(count);
    for (size_t rank = 0; rank < members_.size(); ++rank)
      add_arrays(sums.data(), source_of(rank), count, nullptr);
    give_all(sums);
    if (!is_member()) return;
    if (!by_request) return static_cast<void>(shmem_sum_reduce(team_, dest(), source(), count));
    pgas_request request = nullptr;
    shmemx_reduce_nb(team_, dest(), source(), count, sizeof(Word), add_arrays, nullptr, &request);
    pgas_wait(&request, nullptr);
  }

  void give_all(const Words& result) {
    for (size_t rank = 0; rank < members_.size(); ++rank) std::ranges::copy(result, dest_of(rank));
  }

  bool is_member() const { return rank_ < members_.size(); }
  Word* dest() const { return world_.memory(dest_); }
  const Word* source() const { return world_.memory(source_); }
  Word* dest_of(size_t rank) { return world_.model(members_[rank], dest_).data(); }
  const Word* source_of(size_t rank) { return world_.model(members_[rank], source_).data(); }

  World& world_;
  const Pes& members_;
  shmem_team_t team_;
  Chunk dest_;
  Chunk source_;
  size_t rank_;
};

}  // namespace

// Each call reads what the last one wrote, with no barrier between them.
void run_collectives(World& world) {
  const Split split = world.below(2) == 0 ? split_strided(world) : split_by_color(world);
  for (const Pes& members : split.teams) {
    const size_t first = world.below(World::kChunks);
    for (size_t call = 0, calls = 1 + world.below(5); call < calls; ++call) {
      const Chunk source{(first + call) % World::kChunks};
      Collective(world, members, split.own, {(source.index + 1) % World::kChunks}, source).run();
    }
  }
  shmem_team_destroy(split.own);
}

}  // namespace torture
