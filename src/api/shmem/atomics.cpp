#include <bit>

#include "api/shmem/checked_rma.hpp"

namespace pgas::api {
namespace {

using enum AtomicOp;

template <AtomicOp Op, class T>
Atomic operation_on(T value, T cond) {
  return Atomic::of(Op, std::bit_cast<WordOf<T>>(value), std::bit_cast<WordOf<T>>(cond));
}

template <AtomicOp Op, class T>
[[gnu::always_inline]] inline T apply_mapped(std::byte* mapped, T value, T cond) {
  return std::bit_cast<T>(
      apply(Op, mapped, std::bit_cast<WordOf<T>>(value), std::bit_cast<WordOf<T>>(cond)));
}

template <class T>
[[gnu::always_inline]] inline std::byte* direct_word(shmem_ctx_t ctx, const T* word, int pe) {
  if (!process::addresses.cpu_may_update(sizeof(T))) [[unlikely]]
    return nullptr;
  return direct(ctx, word, pe);
}

// The slow paths have their own frames, so that the fast paths need none.
template <AtomicOp Op, class T>
[[gnu::noinline]] T routed_fetching(const T* target, T value, int pe, T cond, shmem_ctx_t ctx,
                                    Call call) {
  T old{};
  routed_atomic(call, ctx, target, operation_on<Op>(value, cond), &old, LocalCompletion::kOnReturn,
                pe);
  return old;
}

template <AtomicOp Op, class Word>
[[gnu::noinline]] void routed_update(void* target, Word value, int pe, shmem_ctx_t ctx, Call call) {
  const auto record = [&](Location at) { return net::AtomicRecord{at, Atomic::of(Op, value)}; };
  if (try_append(ctx, target, 1, pe, record)) return;
  routed_atomic(call, ctx, target, Atomic::of(Op, value), nullptr, LocalCompletion::kAtQuiet, pe);
}

[[gnu::noinline]] void routed_fetching_nbi(void* fetch, const void* target, const Atomic& operation,
                                           int pe, shmem_ctx_t ctx, Call call) {
  const auto record = [&](Location at) { return net::AtomicRecord{at, operation, fetch}; };
  if (try_append(ctx, target, 1, pe, record)) return;
  routed_atomic(call, ctx, target, operation, fetch, LocalCompletion::kAtQuiet, pe);
}

template <AtomicOp Op, class T>
[[gnu::always_inline]] inline void update(Call call, shmem_ctx_t ctx, T* dest, T value, int pe) {
  if (std::byte* mapped = direct_word(ctx, dest, pe)) [[likely]] {
    // Lets a cache miss begin while earlier atomics still stall the pipeline.
    __builtin_prefetch(mapped, 1);
    apply_mapped<Op>(mapped, value, T{});
    return;
  }
  routed_update<Op>(dest, std::bit_cast<WordOf<T>>(value), pe, ctx, call);
}

template <AtomicOp Op, class T>
[[gnu::always_inline]] inline T fetching(Call call, shmem_ctx_t ctx, const T* target, T value,
                                         int pe, T cond = {}) {
  if (std::byte* mapped = direct_word(ctx, target, pe)) [[likely]] {
    return apply_mapped<Op>(mapped, value, cond);
  }
  return routed_fetching<Op>(target, value, pe, cond, ctx, call);
}

template <AtomicOp Op, class T>
[[gnu::always_inline]] inline void fetching_nbi(Call call, shmem_ctx_t ctx, T* fetch,
                                                const T* target, T value, int pe, T cond = {}) {
  if (fetch == nullptr) [[unlikely]]
    guarded(call, [] { refuse_null("fetch"); });
  if (std::byte* mapped = direct_word(ctx, target, pe)) [[likely]] {
    *fetch = apply_mapped<Op>(mapped, value, cond);
    return;
  }
  routed_fetching_nbi(fetch, target, operation_on<Op>(value, cond), pe, ctx, call);
}

PGAS_SPELL(atomic_set, update<kSet, T>)
PGAS_SPELL(atomic_add, update<kAdd, T>)
PGAS_SPELL(atomic_and, update<kAnd, T>)
PGAS_SPELL(atomic_or, update<kOr, T>)
PGAS_SPELL(atomic_xor, update<kXor, T>)
PGAS_SPELL(atomic_swap, fetching<kSwap, T>)
PGAS_SPELL(atomic_fetch_add, fetching<kAdd, T>)
PGAS_SPELL(atomic_fetch_and, fetching<kAnd, T>)
PGAS_SPELL(atomic_fetch_or, fetching<kOr, T>)
PGAS_SPELL(atomic_fetch_xor, fetching<kXor, T>)
PGAS_SPELL(atomic_swap_nbi, fetching_nbi<kSwap, T>)
PGAS_SPELL(atomic_fetch_add_nbi, fetching_nbi<kAdd, T>)
PGAS_SPELL(atomic_fetch_and_nbi, fetching_nbi<kAnd, T>)
PGAS_SPELL(atomic_fetch_or_nbi, fetching_nbi<kOr, T>)
PGAS_SPELL(atomic_fetch_xor_nbi, fetching_nbi<kXor, T>)

template <class T>
[[gnu::always_inline]] inline T do_atomic_fetch(Call call, shmem_ctx_t ctx, const T* source,
                                                int pe) {
  return fetching<kFetch>(call, ctx, source, T{}, pe);
}

template <class T>
[[gnu::always_inline]] inline void do_atomic_fetch_nbi(Call call, shmem_ctx_t ctx, T* fetch,
                                                       const T* source, int pe) {
  fetching_nbi<kFetch>(call, ctx, fetch, source, T{}, pe);
}

template <class T>
[[gnu::always_inline]] inline void do_atomic_inc(Call call, shmem_ctx_t ctx, T* dest, int pe) {
  update<kAdd>(call, ctx, dest, T{1}, pe);
}

template <class T>
[[gnu::always_inline]] inline T do_atomic_fetch_inc(Call call, shmem_ctx_t ctx, T* dest, int pe) {
  return fetching<kAdd>(call, ctx, dest, T{1}, pe);
}

template <class T>
[[gnu::always_inline]] inline void do_atomic_fetch_inc_nbi(Call call, shmem_ctx_t ctx, T* fetch,
                                                           T* dest, int pe) {
  fetching_nbi<kAdd>(call, ctx, fetch, dest, T{1}, pe);
}

template <class T>
[[gnu::always_inline]] inline T do_atomic_compare_swap(Call call, shmem_ctx_t ctx, T* dest, T cond,
                                                       T value, int pe) {
  return fetching<kCompareSwap>(call, ctx, dest, value, pe, cond);
}

template <class T>
[[gnu::always_inline]] inline void do_atomic_compare_swap_nbi(Call call, shmem_ctx_t ctx, T* fetch,
                                                              T* dest, T cond, T value, int pe) {
  fetching_nbi<kCompareSwap>(call, ctx, fetch, dest, value, pe, cond);
}

// The deprecated names, and what replaced each.
PGAS_SPELL(add, do_atomic_add<T>)
PGAS_SPELL(fadd, do_atomic_fetch_add<T>)
PGAS_SPELL(inc, do_atomic_inc<T>)
PGAS_SPELL(finc, do_atomic_fetch_inc<T>)
PGAS_SPELL(cswap, do_atomic_compare_swap<T>)
PGAS_SPELL(fetch, do_atomic_fetch<T>)
PGAS_SPELL(set, do_atomic_set<T>)
PGAS_SPELL(swap, do_atomic_swap<T>)

}  // namespace

PGAS_ATOMIC_CALLS(PGAS_DEFINE_WITH_CTX)
PGAS_OLD_ATOMIC_CALLS(PGAS_DEFINE_ON_DEFAULT_CTX)

}  // namespace pgas::api
