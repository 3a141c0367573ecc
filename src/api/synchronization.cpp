// Ordering, barriers and locks.
#include <span>

#include "api/arguments.hpp"
#include "api/entry.hpp"
#include "coll/lock.hpp"

namespace pgas::api {
namespace {

// All contexts share the router, so ordering one orders them all.
void fence(Call call) {
  with_job(call, [](Job& job) { job.router().fence(); });
}

void quiet(Call call) {
  with_job(call, [](Job& job) { job.quiet(); });
}

void quiet_pes(Call call, shmem_ctx_t ctx, const int* pes, size_t count) {
  with_job(call, [&](Job& job) {
    if (ctx == SHMEM_CTX_INVALID || count == 0) return;
    for (const int pe : std::span(non_null("target_pes", pes), count)) world_pe(job, ctx, pe);
    job.quiet();
  });
}

coll::Lock lock_at(Job& job, long* lock) {
  static_assert(sizeof *lock == sizeof(uint64_t));
  return {job.router(), symmetric("lock", lock, sizeof *lock, Access::kWrite)};
}

}  // namespace

PGAS_ENTRY(void, shmem_fence, ()) { fence(PGAS_CALL); }
PGAS_ENTRY(void, shmem_ctx_fence, (shmem_ctx_t /*ctx*/)) { fence(PGAS_CALL); }
PGAS_ENTRY(void, shmem_quiet, ()) { quiet(PGAS_CALL); }
PGAS_ENTRY(void, shmem_ctx_quiet, (shmem_ctx_t /*ctx*/)) { quiet(PGAS_CALL); }

PGAS_ENTRY(void, shmem_pe_quiet, (const int* target_pes, size_t npes)) {
  quiet_pes(PGAS_CALL, SHMEM_CTX_DEFAULT, target_pes, npes);
}

PGAS_ENTRY(void, shmem_ctx_pe_quiet, (shmem_ctx_t ctx, const int* target_pes, size_t npes)) {
  quiet_pes(PGAS_CALL, ctx, target_pes, npes);
}

PGAS_ENTRY(void, shmem_barrier_all, ()) {
  with_job(PGAS_CALL, [](Job& job) { job.teams().world().barrier(); });
}

PGAS_ENTRY(void, shmem_sync_all, ()) {
  with_job(PGAS_CALL, [](Job& job) { job.teams().world().sync(); });
}

PGAS_ENTRY(int, shmem_team_sync, (shmem_team_t team)) {
  with_job(PGAS_CALL, [&](Job& job) { team_of(job, team).sync(); });
  return 0;
}

PGAS_ENTRY(void, shmem_barrier, (int PE_start, int logPE_stride, int PE_size, long* pSync)) {
  with_job(PGAS_CALL, [&](Job& job) { active_set_of(job, PGAS_ACTIVE_SET).barrier(); });
}

PGAS_ENTRY(void, shmem_sync, (int PE_start, int logPE_stride, int PE_size, long* pSync)) {
  with_job(PGAS_CALL, [&](Job& job) { active_set_of(job, PGAS_ACTIVE_SET).sync(); });
}

PGAS_ENTRY(void, shmem_set_lock, (long* lock)) {
  with_job(PGAS_CALL, [&](Job& job) { lock_at(job, lock).acquire(); });
}

PGAS_ENTRY(int, shmem_test_lock, (long* lock)) {
  return with_job(PGAS_CALL, [&](Job& job) { return lock_at(job, lock).try_acquire() ? 0 : 1; });
}

PGAS_ENTRY(void, shmem_clear_lock, (long* lock)) {
  with_job(PGAS_CALL, [&](Job& job) { lock_at(job, lock).release(); });
}

}  // namespace pgas::api
