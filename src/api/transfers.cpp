#include "api/transfers.hpp"

#include "api/addresses.hpp"
#include "core/error.hpp"

namespace pgas::api {
namespace {

void checked_put(Job& job, shmem_ctx_t ctx, int pe, void* dest, const void* source, size_t bytes,
                 Settle settle) {
  if (bytes == 0) return;
  non_null("source", source);
  const Location where = remote("dest", dest, bytes, Access::kWrite, pe);
  if (session_of(job, ctx).batches() &&
      job.router().batch(pe,
                         {where, {static_cast<const std::byte*>(source), bytes}, std::nullopt})) {
    return;
  }
  job.router().put(pe, where, source, bytes, settle);
}

AtomicOp signal_op(int op) {
  if (op == SHMEM_SIGNAL_SET) return AtomicOp::kSet;
  if (op == SHMEM_SIGNAL_ADD) return AtomicOp::kAdd;
  throw Error("sig_op {} is neither SHMEM_SIGNAL_SET nor SHMEM_SIGNAL_ADD", op);
}

template <class Copy>
void strided(Call call, shmem_ctx_t ctx, const StridedArguments& arguments, int pe, Copy copy) {
  with_job(call, [&](Job& job) {
    const int target = world_pe(job, ctx, pe);
    if (arguments.blocks == 0 || arguments.block_elements == 0) return;
    copy(job.router(), target,
         strides_of(arguments.element_bytes, arguments.dst, arguments.sst, arguments.block_elements,
                    arguments.blocks));
  });
}

}  // namespace

template <Settle When>
void routed_put(void* dest, const void* source, size_t bytes, int pe, shmem_ctx_t ctx, Call call) {
  with_job(call, [&](Job& job) {
    checked_put(job, ctx, world_pe(job, ctx, pe), dest, source, bytes, When);
  });
}

template <Settle When>
void routed_get(void* dest, const void* source, size_t bytes, int pe, shmem_ctx_t ctx, Call call) {
  with_job(call, [&](Job& job) {
    const int target = world_pe(job, ctx, pe);
    if (bytes == 0) return;
    non_null("dest", dest);
    job.router().get(target, dest, remote("source", source, bytes, Access::kRead, target), bytes,
                     When);
  });
}

template void routed_put<Settle::kOnReturn>(void*, const void*, size_t, int, shmem_ctx_t, Call);
template void routed_put<Settle::kByQuiet>(void*, const void*, size_t, int, shmem_ctx_t, Call);
template void routed_get<Settle::kOnReturn>(void*, const void*, size_t, int, shmem_ctx_t, Call);
template void routed_get<Settle::kByQuiet>(void*, const void*, size_t, int, shmem_ctx_t, Call);

void routed_atomic(Call call, shmem_ctx_t ctx, const void* target, const Atomic& operation,
                   void* fetched, Settle settle, int pe) {
  with_job(call, [&](Job& job) {
    const int owner = world_pe(job, ctx, pe);
    const Location where = operation.op == AtomicOp::kFetch
                               ? remote("source", target, operation.bytes, Access::kRead, owner)
                               : remote("dest", target, operation.bytes, Access::kWrite, owner);
    if (fetched == nullptr && session_of(job, ctx).batches()) {
      const auto narrow = static_cast<uint32_t>(operation.operand);
      const std::span operand =
          operation.bytes == sizeof narrow ? bytes_of(narrow) : bytes_of(operation.operand);
      if (job.router().batch(owner, {where, operand, operation.op})) return;
    }
    job.router().atomic(owner, where, operation, fetched, settle);
  });
}

void strided_put(Call call, shmem_ctx_t ctx, void* dest, const void* source,
                 const StridedArguments& arguments, int pe) {
  strided(call, ctx, arguments, pe, [&](Router& router, int target, const Strides& shape) {
    non_null("source", source);
    const size_t extent = extent_of(shape.blocks, shape.dest_step, shape.block_bytes);
    router.put_strided(target, remote("dest", dest, extent, Access::kWrite, target), source, shape);
  });
}

void strided_get(Call call, shmem_ctx_t ctx, void* dest, const void* source,
                 const StridedArguments& arguments, int pe) {
  strided(call, ctx, arguments, pe, [&](Router& router, int target, const Strides& shape) {
    non_null("dest", dest);
    const size_t extent = extent_of(shape.blocks, shape.source_step, shape.block_bytes);
    router.get_strided(target, dest, remote("source", source, extent, Access::kRead, target),
                       shape);
  });
}

void put_with_signal(Call call, shmem_ctx_t ctx, void* dest, const void* source, size_t bytes,
                     const Signal& signal, Settle settle, int pe) {
  with_job(call, [&](Job& job) {
    Router& router = job.router();
    const int target = world_pe(job, ctx, pe);
    const Location word =
        remote("sig_addr", signal.address, sizeof(uint64_t), Access::kWrite, target);
    const AtomicOp op = signal_op(signal.op);
    checked_put(job, ctx, target, dest, source, bytes, settle);
    if (bytes != 0) router.fence();
    router.signal(target, word, Atomic::of(op, signal.value));
  });
}

}  // namespace pgas::api
