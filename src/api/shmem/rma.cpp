// Puts, gets and signals.
#include <cstring>

#include "api/shmem/checked_rma.hpp"

namespace pgas::api {
namespace {

// The value has its own frame in these two, so that the fast path needs none.
template <class T>
[[gnu::noinline]] void packed_p(T* dest, T value, int pe, shmem_ctx_t ctx, Call call) {
  if (try_append(ctx, dest, 1, pe, [&](Location at) {
        return net::PutRecord{at, bytes_of(value)};
      }))
    return;
  const T copy = value;  // Lets `value` stay in a register.
  routed_put<LocalCompletion::kOnReturn>(dest, &copy, sizeof copy, pe, ctx, call);
}

template <class T>
[[gnu::noinline]] void routed_p(T* dest, T value, int pe, shmem_ctx_t ctx, Call call) {
  const auto put = [&](net::FlowSet& flows, int target, Location where) {
    return guarded(
        call, [&] { return flows.worker.try_put_inline(flows, target, where, bytes_of(value)); });
  };
  if (!try_on_network(ctx, dest, 1, pe, put)) packed_p(dest, value, pe, ctx, call);
}

template <LocalCompletion When>
[[gnu::noinline]] void packed_put(void* dest, const void* source, size_t bytes, int pe,
                                  shmem_ctx_t ctx, Call call) {
  const auto record = [&](Location at) {
    return net::PutRecord{at, {static_cast<const std::byte*>(source), bytes}};
  };
  if (source != nullptr && bytes != 0 && try_append(ctx, dest, bytes, pe, record)) return;
  routed_put<When>(dest, source, bytes, pe, ctx, call);
}

[[gnu::noinline]] void packed_get(void* dest, const void* source, size_t bytes, int pe,
                                  shmem_ctx_t ctx, Call call) {
  const auto record = [&](Location at) {
    return net::GetRecord{at, {static_cast<std::byte*>(dest), bytes}};
  };
  if (dest != nullptr && bytes != 0 && try_append(ctx, source, bytes, pe, record)) return;
  routed_get<LocalCompletion::kAtQuiet>(dest, source, bytes, pe, ctx, call);
}

// The fast paths of a put-with-signal, to a neighbour and into a pack.
[[gnu::always_inline]] inline bool try_put_signal(shmem_ctx_t ctx, void* dest,
                                                  std::span<const std::byte> data,
                                                  const Signal& signal, int pe) {
  const bool adds = signal.op == SHMEM_SIGNAL_ADD;
  if ((!adds && signal.op != SHMEM_SIGNAL_SET) || data.data() == nullptr || data.empty())
    return false;
  const AddressMap& addresses = process::addresses;
  const Atomic operation = Atomic::of(adds ? AtomicOp::kAdd : AtomicOp::kSet, signal.value);
  if (std::byte* mapped = direct(ctx, dest, data.size(), pe)) {
    std::byte* word = direct(ctx, signal.address, pe);
    if (word == nullptr || !addresses.cpu_may_update(sizeof signal.value)) return false;
    copy_once(mapped, data);
    apply(operation.op, word, signal.value);
    addresses.wake_word(world_pe_or_none(ctx, pe))->wake();
    return true;
  }
  const auto word = addresses.find_variable(signal.address, 1);
  return word && try_append(ctx, dest, data.size(), pe, [&](Location at) {
           return net::SignalRecord{{at, data}, {*word, operation}};
         });
}

template <LocalCompletion When>
[[gnu::noinline]] void put_signal(void* dest, const void* source, size_t bytes,
                                  const Signal& signal, int pe, shmem_ctx_t ctx, Call call) {
  if (try_put_signal(ctx, dest, {static_cast<const std::byte*>(source), bytes}, signal, pe)) return;
  put_with_signal(call, ctx, dest, source, bytes, signal, When, pe);
}

template <class T>
[[gnu::noinline]] T routed_g(const T* source, int pe, shmem_ctx_t ctx, Call call) {
  T value{};
  routed_get<LocalCompletion::kOnReturn>(&value, source, sizeof value, pe, ctx, call);
  return value;
}

template <class T>
[[gnu::always_inline]] inline void do_p(Call call, shmem_ctx_t ctx, T* dest, T value, int pe) {
  if (std::byte* mapped = direct(ctx, dest, pe)) [[likely]] {
    *reinterpret_cast<T*>(mapped) = value;
    return;
  }
  routed_p(dest, value, pe, ctx, call);
}

template <class T>
[[gnu::always_inline]] inline T do_g(Call call, shmem_ctx_t ctx, const T* source, int pe) {
  if (const std::byte* mapped = direct(ctx, source, pe)) [[likely]] {
    const T value = *reinterpret_cast<const T*>(mapped);
    complete_loads();
    return value;
  }
  return routed_g(source, pe, ctx, call);
}

template <class T, LocalCompletion When = LocalCompletion::kOnReturn>
[[gnu::always_inline]] inline void do_put(Call call, shmem_ctx_t ctx, void* dest,
                                          const void* source, size_t count, int pe) {
  const size_t bytes = times(count, sizeof(T));
  std::byte* mapped = direct(ctx, dest, bytes, pe);
  if (mapped != nullptr && source != nullptr) [[likely]] {
    return copy_once(mapped, {static_cast<const std::byte*>(source), bytes});
  }
  packed_put<When>(dest, source, bytes, pe, ctx, call);
}

template <class T, LocalCompletion When = LocalCompletion::kOnReturn>
[[gnu::always_inline]] inline void do_get(Call call, shmem_ctx_t ctx, void* dest,
                                          const void* source, size_t count, int pe) {
  const size_t bytes = times(count, sizeof(T));
  const std::byte* mapped = direct(ctx, source, bytes, pe);
  if (mapped != nullptr && dest != nullptr) [[likely]] {
    std::memmove(dest, mapped, bytes);
    return complete_loads();
  }
  (When == LocalCompletion::kAtQuiet ? packed_get : routed_get<When>)(dest, source, bytes, pe, ctx,
                                                                      call);
}

PGAS_SPELL(put_nbi, do_put<T, LocalCompletion::kAtQuiet>)
PGAS_SPELL(get_nbi, do_get<T, LocalCompletion::kAtQuiet>)

template <class T, LocalCompletion When = LocalCompletion::kOnReturn>
void do_put_signal(Call call, shmem_ctx_t ctx, void* dest, const void* source, size_t count,
                   uint64_t* address, uint64_t signal, int op, int pe) {
  put_signal<When>(dest, source, times(count, sizeof(T)), {address, signal, op}, pe, ctx, call);
}

PGAS_SPELL(put_signal_nbi, do_put_signal<T, LocalCompletion::kAtQuiet>)

template <class T>
void do_ibput(Call call, shmem_ctx_t ctx, void* dest, const void* source, ptrdiff_t dst,
              ptrdiff_t sst, size_t block_elements, size_t blocks, int pe) {
  strided_put(call, ctx, dest, source, {sizeof(T), dst, sst, block_elements, blocks}, pe);
}

template <class T>
void do_ibget(Call call, shmem_ctx_t ctx, void* dest, const void* source, ptrdiff_t dst,
              ptrdiff_t sst, size_t block_elements, size_t blocks, int pe) {
  strided_get(call, ctx, dest, source, {sizeof(T), dst, sst, block_elements, blocks}, pe);
}

template <class T>
void do_iput(Call call, shmem_ctx_t ctx, void* dest, const void* source, ptrdiff_t dst,
             ptrdiff_t sst, size_t count, int pe) {
  do_ibput<T>(call, ctx, dest, source, dst, sst, 1, count, pe);
}

template <class T>
void do_iget(Call call, shmem_ctx_t ctx, void* dest, const void* source, ptrdiff_t dst,
             ptrdiff_t sst, size_t count, int pe) {
  do_ibget<T>(call, ctx, dest, source, dst, sst, 1, count, pe);
}

template <int Op>
void do_signal(Call call, shmem_ctx_t ctx, uint64_t* address, uint64_t signal, int pe) {
  put_with_signal(call, ctx, nullptr, nullptr, 0, {address, signal, Op}, LocalCompletion::kOnReturn,
                  pe);
}

}  // namespace

PGAS_RMA_CALLS(PGAS_DEFINE_WITH_CTX)

PGAS_DEFINE_WITH_CTX(_signal_add, _signal, SHMEM_SIGNAL_ADD, void,
                     (uint64_t * sig_addr, uint64_t signal, int pe), (sig_addr, signal, pe))
PGAS_DEFINE_WITH_CTX(_signal_set, _signal, SHMEM_SIGNAL_SET, void,
                     (uint64_t * sig_addr, uint64_t signal, int pe), (sig_addr, signal, pe))

}  // namespace pgas::api
