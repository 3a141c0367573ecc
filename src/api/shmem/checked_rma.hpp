// The slow paths of puts, gets and atomics: they check every argument, and go through the router.
// They are out of line and untyped, so that a fast path is a few instructions and a tail call.
#pragma once

#include "api/arguments.hpp"
#include "api/entry.hpp"
#include "core/atomic.hpp"

namespace pgas::api {

// The fast path to another node. If `address` and its `bytes` are in the heap or the global
// variables, it returns what attempt(flows, the world's number for `pe`, the location) does.
template <class Attempt>
[[gnu::always_inline]] inline bool try_on_network(shmem_ctx_t ctx, const void* address,
                                                  size_t bytes, int pe, Attempt attempt) {
  net::FlowSet* flows = process::inline_flows.load(std::memory_order_acquire);
  if (flows == nullptr) return false;
  const auto where = process::addresses.find_variable(address, bytes);
  if (!where) return false;
  if (ctx != SHMEM_CTX_DEFAULT) [[unlikely]] {
    pe = world_pe_or_none(ctx, pe);
    if (pe < 0) return false;
    flows = context_of(ctx)->flows;
  }
  return attempt(*flows, pe, *where);
}

// Returns whether the record that `make` builds from a location has joined an open pack.
template <class Make>
[[gnu::always_inline]] inline bool try_append(shmem_ctx_t ctx, const void* address, size_t bytes,
                                              int pe, Make make) noexcept {
  return try_on_network(
      ctx, address, bytes,
      pe, [&](net::FlowSet & flows, int target, Location where) __attribute__((always_inline)) {
        return flows.worker.try_append(flows, target, make(where));
      });
}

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
