// The slow paths of puts, gets and atomics: they check every argument, and go through the router.
// They are out of line and untyped, so that a fast path is a few instructions and a tail call.
#pragma once

#include "api/arguments.hpp"
#include "api/entry.hpp"
#include "core/atomic.hpp"

namespace pgas::api {

template <LocalCompletion When>
void routed_put(void* dest, const void* source, size_t bytes, int pe, shmem_ctx_t ctx, Call call);

template <LocalCompletion When>
void routed_get(void* dest, const void* source, size_t bytes, int pe, shmem_ctx_t ctx, Call call);

void routed_atomic(Call call, shmem_ctx_t ctx, const void* target, const Atomic& operation,
                   void* fetched, LocalCompletion settle, int pe);

struct StridedArguments {
  size_t element_bytes;
  ptrdiff_t dst;
  ptrdiff_t sst;
  size_t block_elements;
  size_t blocks;
};

void strided_put(Call call, shmem_ctx_t ctx, void* dest, const void* source,
                 const StridedArguments& arguments, int pe);
void strided_get(Call call, shmem_ctx_t ctx, void* dest, const void* source,
                 const StridedArguments& arguments, int pe);

struct Signal {
  uint64_t* address;
  uint64_t value;
  int op;
};

// With no bytes, this is the signal alone.
void put_with_signal(Call call, shmem_ctx_t ctx, void* dest, const void* source, size_t bytes,
                     const Signal& signal, LocalCompletion settle, int pe);

}  // namespace pgas::api
