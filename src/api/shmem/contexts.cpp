#include "api/arguments.hpp"
#include "api/entry.hpp"
#include "core/error.hpp"

namespace pgas::api {
namespace {

// The options only limit how the program uses the context, and we ignore them: a worker's biased
// lock detects by itself that only one thread uses it.
int create_context(Call call, shmem_team_t team, long options, shmem_ctx_t* ctx) {
  constexpr long kKnownOptions = SHMEM_CTX_SERIALIZED | SHMEM_CTX_PRIVATE | SHMEM_CTX_NOSTORE;
  return with_job(call, [&](Job& job) {
    *non_null("ctx", ctx) = SHMEM_CTX_INVALID;
    if (team == SHMEM_TEAM_INVALID || (options & ~kKnownOptions) != 0) return -1;
    *ctx = reinterpret_cast<shmem_ctx_t>(job.contexts().create(team_of(job, team)));
    return 0;
  });
}

}  // namespace

PGAS_ENTRY(int, shmem_ctx_create, (long options, shmem_ctx_t* ctx)) {
  return create_context(PGAS_CALL, SHMEM_TEAM_WORLD, options, ctx);
}

PGAS_ENTRY(int, shmem_team_create_ctx, (shmem_team_t team, long options, shmem_ctx_t* ctx)) {
  return create_context(PGAS_CALL, team, options, ctx);
}

PGAS_ENTRY(void, shmem_ctx_destroy, (shmem_ctx_t ctx)) {
  if (process::cut_off()) return;
  with_job(PGAS_CALL, [&](Job& job) {
    if (ctx == SHMEM_CTX_INVALID) return;
    if (ctx == SHMEM_CTX_DEFAULT) throw Error("SHMEM_CTX_DEFAULT cannot be destroyed");
    debug::quiet({ctx});
    job.router().quiet({&live_context(ctx)});
    if (!job.contexts().destroy(context_of(ctx))) refuse_context(ctx);
  });
}

PGAS_ENTRY(int, shmem_ctx_get_team, (shmem_ctx_t ctx, shmem_team_t* team)) {
  return with_job(PGAS_CALL, [&](Job&) {
    *non_null("team", team) = SHMEM_TEAM_INVALID;
    if (ctx == SHMEM_CTX_INVALID) return -1;
    *team = ctx == SHMEM_CTX_DEFAULT ? SHMEM_TEAM_WORLD : handle_of(live_context(ctx).team);
    return 0;
  });
}

// A pack is sent when it is full, so the number of operations in `config` is ignored.
PGAS_ENTRY(void, shmem_ctx_session_start,
           (shmem_ctx_t ctx, long options, const shmem_ctx_session_config_t* /*config*/,
            long /*config_mask*/)) {
  with_job(PGAS_CALL, [&](Job& job) {
    if (ctx != SHMEM_CTX_INVALID && (options & SHMEM_CTX_SESSION_BATCH) != 0) {
      Router::begin_session(scope_of(job, ctx));
    }
  });
}

PGAS_ENTRY(void, shmem_ctx_session_stop, (shmem_ctx_t ctx)) {
  with_job(PGAS_CALL, [&](Job& job) {
    if (ctx != SHMEM_CTX_INVALID) Router::end_session(scope_of(job, ctx));
  });
}

}  // namespace pgas::api
