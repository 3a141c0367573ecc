// Ordering, barriers and locks.
#include <span>

#include "api/arguments.hpp"
#include "api/entry.hpp"
#include "rma/lock.hpp"

namespace pgas::api {
namespace {

// On one node, and with no debugging mode on, a fence or a quiet is only a CPU fence.
[[gnu::always_inline]] inline bool is_plain() noexcept {
  Job* job = process::running_job.load(std::memory_order_acquire);
  return job != nullptr && !job->router().has_network() && debug::modes == nullptr;
}

// Null for SHMEM_CTX_INVALID, on which a fence or a quiet does nothing. Only PGAS_CHECK verifies
// that the context is live, as on one node nothing else reads the context.
Context* scope_or_null(Job& job, shmem_ctx_t ctx) {
  if (ctx == SHMEM_CTX_INVALID) return nullptr;
  return ctx == SHMEM_CTX_DEFAULT || debug::checking() ? &scope_of(job, ctx) : context_of(ctx);
}

[[gnu::noinline]] void routed_fence(Call call, shmem_ctx_t ctx) {
  with_job(call, [&](Job& job) {
    Context* scope = scope_or_null(job, ctx);
    debug::tell(&debug::Mode::fence, ctx);
    if (scope != nullptr) job.router().fence(*scope);
  });
}

[[gnu::noinline]] void routed_quiet(Call call, shmem_ctx_t ctx) {
  with_job(call, [&](Job& job) {
    Context* scope = scope_or_null(job, ctx);
    debug::quiet({ctx});
    if (scope != nullptr) job.router().quiet({scope});
  });
}

[[gnu::always_inline]] inline void fence(Call call, shmem_ctx_t ctx) {
  if (!is_plain()) return routed_fence(call, ctx);
  std::atomic_thread_fence(std::memory_order_release);
}

[[gnu::always_inline]] inline void quiet(Call call, shmem_ctx_t ctx) {
  if (!is_plain()) return routed_quiet(call, ctx);
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

void quiet_pes(Call call, shmem_ctx_t ctx, const int* pes, size_t count) {
  with_job(call, [&](Job& job) {
    if (ctx == SHMEM_CTX_INVALID || count == 0) return;
    FlushScope scope{&scope_of(job, ctx), {non_null("target_pes", pes), count}};
    std::vector<int> in_the_world;
    for (const int pe : scope.pes) {
      const int target = world_pe(job, ctx, pe);
      debug::quiet({ctx, target});
      if (ctx != SHMEM_CTX_DEFAULT && job.router().has_network()) in_the_world.push_back(target);
    }
    if (!in_the_world.empty()) scope.pes = in_the_world;
    job.router().quiet(scope);
  });
}

[[gnu::always_inline]] inline void barrier(coll::Group& group) {
  debug::enter_quieting_collective("barrier", group);
  group.barrier();
}

[[gnu::always_inline]] inline void sync(coll::Group& group) {
  debug::enter_collective_as("sync", group);
  group.sync();
}

Location lock_at(Job& job, long* lock) {
  static_assert(sizeof *lock == sizeof(uint64_t));
  return symmetric_in(job.teams().world(), "lock", lock, sizeof *lock, Access::kWrite);
}

}  // namespace

PGAS_ENTRY(void, shmem_fence, ()) { fence(PGAS_CALL, SHMEM_CTX_DEFAULT); }
PGAS_ENTRY(void, shmem_ctx_fence, (shmem_ctx_t ctx)) { fence(PGAS_CALL, ctx); }
PGAS_ENTRY(void, shmem_quiet, ()) { quiet(PGAS_CALL, SHMEM_CTX_DEFAULT); }
PGAS_ENTRY(void, shmem_ctx_quiet, (shmem_ctx_t ctx)) { quiet(PGAS_CALL, ctx); }

PGAS_ENTRY(void, shmem_pe_quiet, (const int* target_pes, size_t npes)) {
  quiet_pes(PGAS_CALL, SHMEM_CTX_DEFAULT, target_pes, npes);
}

PGAS_ENTRY(void, shmem_ctx_pe_quiet, (shmem_ctx_t ctx, const int* target_pes, size_t npes)) {
  quiet_pes(PGAS_CALL, ctx, target_pes, npes);
}

PGAS_ENTRY(void, shmem_barrier_all, ()) {
  with_job(PGAS_CALL, [](Job& job) { barrier(job.teams().world()); });
}

PGAS_ENTRY(void, shmem_sync_all, ()) {
  with_job(PGAS_CALL, [](Job& job) { sync(job.teams().world()); });
}

PGAS_ENTRY(int, shmem_team_sync, (shmem_team_t team)) {
  with_job(PGAS_CALL, [&](Job& job) { sync(team_of(job, team)); });
  return 0;
}

PGAS_ENTRY(void, shmem_barrier, (int PE_start, int logPE_stride, int PE_size, long* pSync)) {
  with_job(PGAS_CALL, [&](Job& job) { barrier(active_set_of(job, PGAS_ACTIVE_SET).group()); });
}

PGAS_ENTRY(void, shmem_sync, (int PE_start, int logPE_stride, int PE_size, long* pSync)) {
  with_job(PGAS_CALL, [&](Job& job) { sync(active_set_of(job, PGAS_ACTIVE_SET).group()); });
}

PGAS_ENTRY(void, shmem_set_lock, (long* lock)) {
  with_job(PGAS_CALL, [&](Job& job) {
    const Location word = lock_at(job, lock);
    Lock it(job.router(), word);
    const std::optional<int> ahead = it.join_queue();
    debug::CallFrame::current()->awaits("a lock, behind",
                                        ahead.value_or(debug::CallFrame::kNobody));
    it.await_turn(ahead);
    debug::tell(&debug::RaceHooks::locked, word);
  });
}

PGAS_ENTRY(int, shmem_test_lock, (long* lock)) {
  return with_job(PGAS_CALL, [&](Job& job) {
    const Location word = lock_at(job, lock);
    if (!Lock(job.router(), word).try_acquire()) return 1;
    debug::tell(&debug::RaceHooks::locked, word);
    return 0;
  });
}

PGAS_ENTRY(void, shmem_clear_lock, (long* lock)) {
  with_job(PGAS_CALL, [&](Job& job) {
    debug::quiet();
    const Location word = lock_at(job, lock);
    debug::tell(&debug::RaceHooks::unlocking, word);
    Lock(job.router(), word).release();
  });
}

}  // namespace pgas::api
