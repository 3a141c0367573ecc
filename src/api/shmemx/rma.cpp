// Puts and gets that return a request, strided ones of array sections, and those by index lists.
#include <shmemx.h>

#include <algorithm>
#include <numeric>

#include "api/entry.hpp"
#include "api/remote_addresses.hpp"
#include "api/shmemx/update_operations.hpp"
#include "core/error.hpp"
#include "core/progress/no_yield.hpp"
#include "rma/section.hpp"

namespace pgas::api {
namespace {

static_assert(SHMEMX_MAX_DIMENSIONS == Section::kMostDimensions);

struct Shape {
  size_t element_bytes;
  const shmemx_dimension* dimensions = nullptr;
  int dimension_count = 0;
};

// None if there is nothing to copy.
std::optional<Section> section_of(const Shape& shape) {
  if (shape.dimension_count < 0 || shape.dimension_count > SHMEMX_MAX_DIMENSIONS) {
    throw Error("dimension_count {} is not from 0 to {}", shape.dimension_count,
                int{SHMEMX_MAX_DIMENSIONS});
  }
  const auto count = static_cast<size_t>(shape.dimension_count);
  std::array<Section::Dimension, Section::kMostDimensions> dimensions;
  for (size_t i = 0; i < count; ++i) {
    const shmemx_dimension& given = non_null("dimensions", shape.dimensions)[i];
    if (given.count == 0) return std::nullopt;
    dimensions[i] = {given.count, given.dest_stride, given.source_stride};
  }
  if (shape.element_bytes == 0) return std::nullopt;
  return std::optional<Section>(std::in_place, shape.element_bytes, dimensions.data(), count);
}

// local_side() and remote_side() return the lowest byte that the section touches on that side.
std::byte* local_side(const char* argument, const void* first, const Section::Reach& reach) {
  return plain_buffer(argument, first, reach.bytes).data() - reach.before;
}

Location remote_side(const char* argument, const void* first, const Section::Reach& reach,
                     Access access, int pe) {
  const auto* lowest = reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(first) - reach.before);
  return remote(argument, lowest, reach.bytes, access, pe);
}

// A transfer within the node is over when it returns, and so needs no request. The race detector
// must still see whether the program waits for one.
template <class Describe, class Start>
void with_request(Job& job, int pe, pgas_request* handle, Describe describe, Start start) {
  const bool waits = handle == nullptr || job.router().on_this_node(pe);
  Request* request =
      waits && (handle == nullptr || !debug::finding_races()) ? nullptr : &job.requests().take();
  debug::offer([&] {
    debug::Transfer it = describe();
    it.request = request;
    return it;
  });
  start(waits ? nullptr : request);
  if (request == nullptr) return;
  request->complete();
  *handle = handle_of(request);
}

auto description_of(debug::Transfer::Kind kind, int pe, Location remote, const void* local,
                    const Section& section) {
  return [=, &section] {
    return debug::Transfer{.kind = kind,
                           .pe = pe,
                           .bytes = section.total_bytes(),
                           .remote = remote,
                           .local = const_cast<void*>(local),
                           .section = &section};
  };
}

void put(Job& job, void* dest, const void* source, const Section& section, int pe,
         pgas_request* handle) {
  const std::byte* from = local_side("source", source, section.source());
  const Location to = remote_side("dest", dest, section.dest(), Access::kWrite, pe);
  const auto describe = description_of(debug::Transfer::Kind::kPut, pe, to, from, section);
  with_request(job, pe, handle, describe, [&](Request* request) {
    job.router().put(pe, to, from, section, request);
    if (request == nullptr) std::atomic_thread_fence(std::memory_order_seq_cst);  // As a quiet.
  });
}

void get(Job& job, void* dest, const void* source, const Section& section, int pe,
         pgas_request* handle) {
  std::byte* to = local_side("dest", dest, section.dest());
  const Location from = remote_side("source", source, section.source(), Access::kRead, pe);
  with_request(job, pe, handle, description_of(debug::Transfer::Kind::kGet, pe, from, to, section),
               [&](Request* request) { job.router().get(pe, to, from, section, request); });
}

template <auto Direction>
void transfer(Job& job, void* dest, const void* source, const Shape& shape, int pe,
              pgas_request* request) {
  if (request != nullptr) *request = nullptr;
  const int target = world_pe(job, SHMEM_CTX_DEFAULT, pe);
  if (const auto section = section_of(shape))
    Direction(job, dest, source, *section, target, request);
}

// The arguments of a gather or a scatter.
struct IndexedCopy {
  debug::Transfer::Kind kind;
  const void* array;
  const void* local;
  const size_t* indices;
  size_t count;
  size_t element_bytes;
};

template <class Copy>
void by_index(Job& job, const IndexedCopy& it, int pe, pgas_request* handle, Copy copy) {
  if (handle != nullptr) *handle = nullptr;
  const int target = world_pe(job, SHMEM_CTX_DEFAULT, pe);
  if (it.count == 0 || it.element_bytes == 0) return;
  const bool reads = it.kind == debug::Transfer::Kind::kGet;
  const std::span local =
      plain_buffer(reads ? "dest" : "source", it.local, times(it.count, it.element_bytes));
  plain_buffer("indices", it.indices, times(it.count, sizeof *it.indices));
  const std::span indices(it.indices, it.count);
  const size_t highest = std::reduce(indices.begin(), indices.end(), size_t{0}, std::ranges::max);
  const size_t extent = highest == SIZE_MAX ? SIZE_MAX : times(highest + 1, it.element_bytes);
  const char* name = reads ? "source" : "dest";
  const Access access = reads ? Access::kRead : Access::kWrite;
  if (!find_remote(it.array, extent, access, target) && find_remote(it.array, 1, access, target)) {
    throw Error("the index {} is past the end of the memory that {} {} is in", highest, name,
                it.array);
  }
  const Router::Elements elements{remote(name, it.array, extent, access, target), indices,
                                  it.element_bytes};
  const auto describe = [&] {
    return debug::Transfer{.kind = it.kind,
                           .pe = target,
                           .bytes = local.size(),
                           .remote = elements.array,
                           .local = local.data(),
                           .indices = indices};
  };
  with_request(job, target, handle, describe, [&](Request* request) {
    copy(target, elements, local.data(), request);
    if (!reads && request == nullptr)
      std::atomic_thread_fence(std::memory_order_seq_cst);  // As a quiet.
  });
}

// The arguments that shmemx_scatter_add() and shmemx_scatter_update() share.
struct IndexedUpdate {
  void* dest;
  const void* source;
  const size_t* indices;
  size_t count;
};

void scatter_atomics(Job& job, const IndexedUpdate& it, const Atomic& operation, int pe,
                     pgas_request* handle) {
  if (reinterpret_cast<uintptr_t>(it.dest) % operation.bytes != 0) {
    throw Error("dest {} is not aligned to its elements of {} bytes", it.dest, operation.bytes);
  }
  by_index(
      job,
      {debug::Transfer::Kind::kAtomic, it.dest, it.source, it.indices, it.count, operation.bytes},
      pe, handle,
      [&](int target, const Router::Elements& elements, std::byte* local, Request* request) {
        refuse_division_by_zero(operation, {local, it.count * operation.bytes});
        job.router().scatter(target, elements, local, operation, request);
      });
}

}  // namespace

PGAS_EXPORT void shmemx_put_nb(void* dest, const void* source, size_t bytes, int pe,
                               pgas_request* request) {
  with_job(__func__, [&](Job& job) {
    transfer<put>(job, dest, source, {bytes}, pe, non_null("request", request));
  });
}

PGAS_EXPORT void shmemx_get_nb(void* dest, const void* source, size_t bytes, int pe,
                               pgas_request* request) {
  with_job(__func__, [&](Job& job) {
    transfer<get>(job, dest, source, {bytes}, pe, non_null("request", request));
  });
}

PGAS_EXPORT void shmemx_put_strided(void* dest, const void* source, size_t element_bytes,
                                    const shmemx_dimension* dimensions, int dimension_count, int pe,
                                    pgas_request* request_or_null) {
  with_job(__func__, [&](Job& job) {
    transfer<put>(job, dest, source, {element_bytes, dimensions, dimension_count}, pe,
                  request_or_null);
  });
}

PGAS_EXPORT void shmemx_get_strided(void* dest, const void* source, size_t element_bytes,
                                    const shmemx_dimension* dimensions, int dimension_count, int pe,
                                    pgas_request* request_or_null) {
  with_job(__func__, [&](Job& job) {
    transfer<get>(job, dest, source, {element_bytes, dimensions, dimension_count}, pe,
                  request_or_null);
  });
}

PGAS_EXPORT void shmemx_gather(void* dest, const void* source, const size_t* indices, size_t count,
                               size_t element_bytes, int pe, pgas_request* request_or_null) {
  with_job(__func__, [&](Job& job) {
    by_index(job, {debug::Transfer::Kind::kGet, source, dest, indices, count, element_bytes}, pe,
             request_or_null,
             [&](int target, const Router::Elements& elements, std::byte* local, Request* request) {
               job.router().gather(target, local, elements, request);
             });
  });
}

PGAS_EXPORT void shmemx_scatter(void* dest, const void* source, const size_t* indices, size_t count,
                                size_t element_bytes, int pe, pgas_request* request_or_null) {
  with_job(__func__, [&](Job& job) {
    by_index(job, {debug::Transfer::Kind::kPut, dest, source, indices, count, element_bytes}, pe,
             request_or_null,
             [&](int target, const Router::Elements& elements, std::byte* local, Request* request) {
               job.router().scatter(target, elements, local, request);
             });
  });
}

PGAS_EXPORT void shmemx_scatter_add(void* dest, const void* source, const size_t* indices,
                                    size_t count, int type, int pe, pgas_request* request_or_null) {
  with_job(__func__, [&](Job& job) {
    if (type < SHMEMX_INT32 || type > SHMEMX_DOUBLE) {
      throw Error("type {} is not SHMEMX_INT32, SHMEMX_INT64, SHMEMX_FLOAT or SHMEMX_DOUBLE", type);
    }
    scatter_atomics(job, {dest, source, indices, count}, operation_of(type, SHMEMX_ADD), pe,
                    request_or_null);
  });
}

PGAS_EXPORT void shmemx_scatter_update(void* dest, const void* source, const size_t* indices,
                                       size_t count, int type, int op, int pe,
                                       pgas_request* request_or_null) {
  with_job(__func__, [&](Job& job) {
    const NoYield keeps_the_order;
    Atomic operation = operation_of(type, op);
    operation.needs_cpu = true;
    scatter_atomics(job, {dest, source, indices, count}, operation, pe, request_or_null);
  });
}

}  // namespace pgas::api
