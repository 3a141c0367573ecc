#include <shmemx.h>

#include "api/arguments.hpp"
#include "api/entry.hpp"
#include "core/error.hpp"

namespace pgas::api {
namespace {

using debug::argument;

constexpr int kFailed = -1;

int contexts_asked_for(const shmem_team_config_t* config, long mask) {
  return (mask & SHMEM_TEAM_NUM_CONTEXTS) != 0 ? non_null("config", config)->num_contexts : 0;
}

shmem_team_t configured(coll::Team* team, int contexts) {
  if (team != nullptr) team->reserve_contexts(contexts);
  return handle_of(team);
}

// Every team call that accepts SHMEM_TEAM_INVALID returns -1 for it.
template <class Body>
int with_team(Call call, shmem_team_t team, Body body) {
  return with_job(call, [&](Job& job) -> int {
    return team == SHMEM_TEAM_INVALID ? kFailed : body(job, team_of(job, team));
  });
}

void invalidate(Call call, const char* name, shmem_team_t* team) {
  guarded(call, [&] { *non_null(name, team) = SHMEM_TEAM_INVALID; });
}

}  // namespace

PGAS_ENTRY(int, shmem_team_my_pe, (shmem_team_t team)) {
  return with_team(PGAS_CALL, team, [](Job&, coll::Team& it) { return it.rank(); });
}

PGAS_ENTRY(int, shmem_team_n_pes, (shmem_team_t team)) {
  return with_team(PGAS_CALL, team, [](Job&, coll::Team& it) { return it.size(); });
}

PGAS_ENTRY(int, shmem_team_get_config,
           (shmem_team_t team, long config_mask, shmem_team_config_t* config)) {
  return with_team(PGAS_CALL, team, [&](Job&, coll::Team& it) {
    if ((config_mask & SHMEM_TEAM_NUM_CONTEXTS) != 0) {
      non_null("config", config)->num_contexts = it.reserved_contexts();
    }
    return 0;
  });
}

PGAS_ENTRY(int, shmem_team_translate_pe,
           (shmem_team_t src_team, int src_pe, shmem_team_t dest_team)) {
  return with_team(PGAS_CALL, src_team, [&](Job& job, coll::Team& source) {
    if (dest_team == SHMEM_TEAM_INVALID || !source.members().has_rank(src_pe)) return kFailed;
    return team_of(job, dest_team).members().rank_of(source.members().pe(src_pe));
  });
}

PGAS_ENTRY(int, shmem_team_split_strided,
           (shmem_team_t parent_team, int start, int stride, int size,
            const shmem_team_config_t* config, long config_mask, shmem_team_t* new_team)) {
  invalidate(PGAS_CALL, "new_team", new_team);
  return with_team(PGAS_CALL, parent_team, [&](Job& job, coll::Team& parent) {
    const int contexts = contexts_asked_for(config, config_mask);
    debug::enter_collective(parent, argument("start", start), argument("stride", stride),
                            argument("size", size));
    const auto ranks = parent.members().ranks().subset(start, stride, size);
    const auto team =
        ranks ? job.teams().split(parent, parent.members().with_ranks(*ranks)) : std::nullopt;
    if (!team) return kFailed;
    *new_team = configured(*team, contexts);
    return 0;
  });
}

PGAS_ENTRY(int, shmem_team_split_2d,
           (shmem_team_t parent_team, int xrange, const shmem_team_config_t* xaxis_config,
            long xaxis_mask, shmem_team_t* xaxis_team, const shmem_team_config_t* yaxis_config,
            long yaxis_mask, shmem_team_t* yaxis_team)) {
  invalidate(PGAS_CALL, "xaxis_team", xaxis_team);
  invalidate(PGAS_CALL, "yaxis_team", yaxis_team);
  return with_team(PGAS_CALL, parent_team, [&](Job& job, coll::Team& parent) {
    const int row_contexts = contexts_asked_for(xaxis_config, xaxis_mask);
    const int column_contexts = contexts_asked_for(yaxis_config, yaxis_mask);
    debug::enter_collective(parent, argument("xrange", xrange));
    const auto teams = xrange > 0 ? job.teams().split_2d(parent, xrange) : std::nullopt;
    if (!teams) return kFailed;
    *xaxis_team = configured(teams->first, row_contexts);
    *yaxis_team = configured(teams->second, column_contexts);
    return 0;
  });
}

PGAS_EXPORT int shmemx_team_split(shmem_team_t parent, int color, int key,
                                  const shmem_team_config_t* config, long config_mask,
                                  shmem_team_t* new_team) {
  invalidate(__func__, "new_team", new_team);
  return with_team(__func__, parent, [&](Job& job, coll::Team& it) {
    const int contexts = contexts_asked_for(config, config_mask);
    debug::enter_collective(it);
    const auto team = job.teams().split_by_color(it, color, key);
    if (!team) return kFailed;
    *new_team = configured(*team, contexts);
    return 0;
  });
}

PGAS_ENTRY(void, shmem_team_destroy, (shmem_team_t team)) {
  if (process::cut_off()) return;
  with_team(PGAS_CALL, team, [&](Job& job, coll::Team& it) {
    if (team == SHMEM_TEAM_WORLD || team == SHMEM_TEAM_SHARED) {
      throw Error("{} is predefined, and cannot be destroyed",
                  team == SHMEM_TEAM_WORLD ? "SHMEM_TEAM_WORLD" : "SHMEM_TEAM_SHARED");
    }
    debug::quiet({});  // The team's contexts are destroyed too.
    debug::enter_collective(it);
    job.requests().finish(it);
    job.router().quiet();
    job.contexts().destroy_all_of(it);
    job.teams().destroy(it);
    return 0;
  });
}

}  // namespace pgas::api
