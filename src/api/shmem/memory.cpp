// The symmetric heap, and pointers to other PEs' memory.
#include <bit>

#include "api/entry.hpp"
#include "api/remote_addresses.hpp"
#include "core/error.hpp"

namespace pgas::api {
namespace {

void* allocate(Call call, size_t bytes, size_t alignment = 1,
               SymmetricHeap::Contents contents = SymmetricHeap::Contents::kAny) {
  return with_job(call, [&](Job& job) -> void* {
    if (bytes == 0) return nullptr;
    if (!std::has_single_bit(alignment)) {
      throw Error("alignment {} is not a power of two", alignment);
    }
    return job.heap().allocate(bytes, alignment, contents);
  });
}

void release(Call call, void* block) {
  if (block == nullptr || process::cut_off()) return;
  with_job(call, [&](Job& job) { job.heap().release(block); });
}

void* reallocate(Call call, void* block, size_t bytes) {
  if (block == nullptr) return allocate(call, bytes);
  if (bytes != 0) {
    return with_job(call, [&](Job& job) { return job.heap().reallocate(block, bytes); });
  }
  release(call, block);
  return nullptr;
}

// Collective. Programs that use the oldest names test for a null pointer where the newer names end
// the job. That is safe only if all PEs have made the mistake, as their heaps would otherwise
// differ.
bool all_decline(Call call, Job& job, bool mistaken, std::string_view mistake) {
  coll::Team& world = job.teams().world();
  debug::enter_quieting_collective("check the arguments", world);
  const bool some_pe_is_right = world.allreduce_max({mistaken ? 0 : 1, 0, 0})[0] != 0;
  if (!mistaken) return false;
  if (some_pe_is_right) throw Error("{}", mistake);
  report(job.router().pe(), fmt::format("warning: {}: {}, so the result is null", call, mistake));
  return true;
}

void* pointer_to(Call call, shmem_team_t team, const void* address, int pe) {
  return with_job(call, [&](Job& job) -> void* {
    if (team == SHMEM_TEAM_INVALID) return nullptr;
    const coll::Members& members = team_of(job, team).members();
    if (!members.has_rank(pe)) return nullptr;
    const int owner = members.pe(pe);
    const auto where = find_remote(address, 1, Access::kRead, owner);
    if (!where) return nullptr;
    debug::tell(&debug::Mode::mapped, owner);
    return owner == job.router().pe() ? process::addresses.try_serve(*where, 1)
                                      : process::addresses.direct(*where, owner);
  });
}

}  // namespace

PGAS_ENTRY(void*, shmem_malloc, (size_t size)) { return allocate(PGAS_CALL, size); }
PGAS_ENTRY(void*, shmalloc, (size_t size)) { return allocate(PGAS_CALL, size); }

// Both hints announce contention, so such a block starts a cache line of its own.
PGAS_ENTRY(void*, shmem_malloc_with_hints, (size_t size, long hints)) {
  return allocate(PGAS_CALL, size, hints != 0 ? kCacheLine : 1);
}

PGAS_ENTRY(void*, shmem_calloc, (size_t count, size_t size)) {
  return allocate(PGAS_CALL, times(count, size), 1, SymmetricHeap::Contents::kZero);
}

PGAS_ENTRY(void*, shmem_align, (size_t alignment, size_t size)) {
  return allocate(PGAS_CALL, size, alignment);
}
PGAS_ENTRY(void*, shmemalign, (size_t alignment, size_t size)) {
  const Call call = PGAS_CALL;
  const bool declined = size != 0 && with_job(call, [&](Job& job) {
                          return all_decline(call, job, !std::has_single_bit(alignment),
                                             "alignment is not a power of two");
                        });
  return declined ? nullptr : allocate(call, size, alignment);
}

PGAS_ENTRY(void*, shmem_realloc, (void* ptr, size_t size)) {
  return reallocate(PGAS_CALL, ptr, size);
}
PGAS_ENTRY(void*, shrealloc, (void* ptr, size_t size)) {
  const Call call = PGAS_CALL;
  const bool declined = size != 0 && with_job(call, [&](Job& job) {
                          return all_decline(call, job, ptr != nullptr && !job.heap().is_live(ptr),
                                             "ptr is not the start of a live block");
                        });
  return declined ? nullptr : reallocate(call, ptr, size);
}

PGAS_ENTRY(void, shmem_free, (void* ptr)) { release(PGAS_CALL, ptr); }
PGAS_ENTRY(void, shfree, (void* ptr)) { release(PGAS_CALL, ptr); }

PGAS_ENTRY(int, shmem_addr_accessible, (const void* addr, int pe)) {
  return with_job(PGAS_CALL, [&](Job& job) {
    const bool exists = job.teams().world().members().has_rank(pe);
    return exists && find_remote(addr, 1, Access::kRead, pe) ? 1 : 0;
  });
}

PGAS_ENTRY(void*, shmem_ptr, (const void* dest, int pe)) {
  if (std::byte* mapped = direct(SHMEM_CTX_DEFAULT, dest, pe)) [[likely]]
    return mapped;
  return pointer_to(PGAS_CALL, SHMEM_TEAM_WORLD, dest, pe);
}

PGAS_ENTRY(void*, shmem_team_ptr, (shmem_team_t team, const void* dest, int pe)) {
  return pointer_to(PGAS_CALL, team, dest, pe);
}

}  // namespace pgas::api
