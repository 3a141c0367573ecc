// Memory that belongs to one PE, and portable addresses.
#include <shmemx.h>

#include <bit>

#include "api/entry.hpp"
#include "api/remote_addresses.hpp"
#include "core/error.hpp"
#include "memory/portable_address.hpp"
#include "runtime/registration.hpp"

namespace pgas::api {

static_assert(SHMEMX_SEGMENTS == portable::kNumbers &&
              SHMEMX_SEGMENT_OF(uintptr_t{1} << portable::kOffsetBits) == 1);

PGAS_EXPORT void* shmemx_local_alloc(size_t bytes, size_t alignment) {
  return with_job(__func__, [&](Job& job) -> void* {
    if (std::popcount(alignment) > 1 || alignment > LocalHeap::kMostAlignment) {
      throw Error("alignment {} is not a power of two up to {}", alignment,
                  LocalHeap::kMostAlignment);
    }
    void* block = bytes != 0 ? job.local_heap().allocate(bytes, alignment) : nullptr;
    if (block != nullptr) debug::tell(&debug::RaceHooks::share, block, bytes, "allocated");
    return block;
  });
}

PGAS_EXPORT void shmemx_local_free(void* block_or_null) {
  if (block_or_null == nullptr || process::cut_off()) return;
  with_job(__func__, [&](Job& job) { job.local_heap().release(block_or_null); });
}

PGAS_EXPORT int shmemx_register(void* start, size_t bytes) {
  return with_job(__func__, [&](Job& job) {
    return bytes == 0 || register_buffer(job, plain_buffer("start", start, bytes)) ? 0 : -1;
  });
}

PGAS_EXPORT void shmemx_unregister(void* start_or_null) {
  if (start_or_null == nullptr || process::cut_off()) return;
  with_job(__func__, [&](Job& job) { unregister_buffer(job, start_or_null); });
}

PGAS_EXPORT void* shmemx_portable_address(const void* local) {
  return with_job(__func__, [&](Job& job) -> void* {
    if (portable::location_of(local)) return const_cast<void*>(local);
    const auto where = find_remote(local, 1, Access::kRead, job.router().pe());
    return where ? portable::address_of(*where) : nullptr;
  });
}

PGAS_EXPORT void* shmemx_segment_base(int segment, int pe) {
  return with_job(__func__, [&](Job& job) -> void* {
    if (segment < 0 || segment >= SHMEMX_SEGMENTS) {
      throw Error("segment {} is not from 0 to {}", segment, SHMEMX_SEGMENTS - 1);
    }
    const int owner = world_pe(job, SHMEM_CTX_DEFAULT, pe);
    const auto known = portable::segment_numbered(static_cast<uintptr_t>(segment));
    // Null sends the caller through the library, which can then report a store to a constant, and
    // see every access under PGAS_CHECK and PGAS_RACE.
    if (!known || known == Segment::kConstants || debug::checking() || debug::finding_races())
      return nullptr;
    debug::tell(&debug::Mode::mapped, owner);
    return process::addresses.direct({*known, 0}, owner);
  });
}

PGAS_EXPORT int shmemx_cpu_atomics(size_t bytes) {
  return with_job(__func__, [&](Job&) {
    if (bytes != 4 && bytes != 8) throw Error("atomic words have 4 or 8 bytes, not {}", bytes);
    return process::addresses.cpu_may_update(bytes) ? 1 : 0;
  });
}

}  // namespace pgas::api
