#include "api/arguments.hpp"

#include "core/error.hpp"

namespace pgas::api {

static_assert(coll::Teams::kWorldSlot + 1 == 1 && coll::Teams::kNodeSlot + 1 == 2,
              "the numbers of SHMEM_TEAM_WORLD and SHMEM_TEAM_SHARED");
static_assert(coll::Group::kSharedBytes <= SHMEM_SYNC_SIZE * sizeof(long) && SHMEM_SYNC_VALUE == 0);

void refuse_null(const char* argument) { throw Error("{} is null", argument); }

void refuse_team(shmem_team_t handle) {
  if (handle == SHMEM_TEAM_INVALID) throw Error("the team is SHMEM_TEAM_INVALID");
  throw Error("team {} does not exist; it may have been destroyed", static_cast<void*>(handle));
}

void refuse_context(shmem_ctx_t ctx) {
  throw Error("context {} does not exist; it may have been destroyed", static_cast<void*>(ctx));
}

void refuse_variable(const char* argument, const void* address, int pe) {
  throw Error(
      "{} {} is not in the symmetric heap, and the PEs run different executables: PE {} shares no "
      "global variable with this one",
      argument, address, pe);
}

namespace {

void require_shared(const coll::Members& members, const char* argument, Location where) {
  for (int rank = 0; rank < members.size(); ++rank) {
    if (process::addresses.is_shared_with(members.pe(rank), where)) continue;
    refuse_variable(argument, process::addresses.local(where), members.pe(rank));
  }
}

}  // namespace

void require_shared(coll::Group& group, const char* argument, Location where) {
  if (!is_in_the_executable(where.segment) || group.known_to_share_globals) return;
  require_shared(group.members(), argument, where);
  group.known_to_share_globals = true;
}

coll::ActiveSets::Lease active_set_of(Job& job, const ActiveSetArguments& set) {
  Router& router = job.router();
  const bool stride_fits = set.log_stride >= 0 && set.log_stride < 31;
  const auto members = job.teams().world().members().ranks().subset(
      set.start, stride_fits ? int64_t{1} << set.log_stride : 0, set.size);
  if (!members || members->rank_of(router.pe()) < 0) {
    throw Error("the active set with PE_start {}, logPE_stride {} and PE_size {} {}", set.start,
                set.log_stride, set.size,
                members ? "does not include this PE"
                        : fmt::format("does not fit a job of {} PEs", router.n_pes()));
  }
  const Location sync = symmetric("pSync", set.sync, coll::Group::kSharedBytes, Access::kWrite);
  if (process::addresses.has_several_executables() && is_in_the_executable(sync.segment)) {
    require_shared(*members, "pSync", sync);
  }
  return {job.active_sets(), *members, sync};
}

int world_pe(Job& job, shmem_ctx_t ctx, int pe) {
  if (ctx == SHMEM_CTX_INVALID) throw Error("the context is SHMEM_CTX_INVALID");
  const bool whole_job = ctx == SHMEM_CTX_DEFAULT;
  const coll::Members& members =
      (whole_job ? job.teams().world() : *live_context(ctx).team).members();
  if (!members.has_rank(pe)) {
    throw Error("PE {} is out of range: {} has PEs 0 to {}", pe,
                whole_job ? "the job" : "the context's team", members.size() - 1);
  }
  return members.pe(pe);
}

Strides strides_of(size_t element_bytes, ptrdiff_t dst, ptrdiff_t sst, size_t block_elements,
                   size_t blocks) {
  const auto step = [&](const char* argument, ptrdiff_t stride) {
    if (stride < 1 || static_cast<size_t>(stride) < block_elements) {
      throw Error("{} is {}, but a stride must be at least {}", argument, stride, block_elements);
    }
    return times(static_cast<size_t>(stride), element_bytes);
  };
  return {times(block_elements, element_bytes), blocks, step("dst", dst), step("sst", sst)};
}

size_t extent_of(size_t blocks, size_t step, size_t block_bytes) noexcept {
  size_t extent = 0;
  return __builtin_add_overflow(times(blocks - 1, step), block_bytes, &extent) ? SIZE_MAX : extent;
}

}  // namespace pgas::api
