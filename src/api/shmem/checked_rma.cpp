#include "api/shmem/checked_rma.hpp"

#include "api/remote_addresses.hpp"
#include "core/error.hpp"

namespace pgas::api {
namespace {

using enum debug::Transfer::Kind;

// Whether a debugging mode will carry it out. `describe` is called only if one is on.
template <class Describe>
[[gnu::always_inline]] inline bool taken_over(Describe describe) {
  return debug::modes != nullptr && debug::modes->offer(describe());
}

Location checked_dest(void* dest, const void* source, size_t bytes, int pe) {
  non_null("source", source);
  return remote("dest", dest, bytes, Access::kWrite, pe);
}

debug::Transfer as_put(shmem_ctx_t ctx, int pe, Location dest, const void* source, size_t bytes,
                       LocalCompletion settle) {
  return {kPut, pe, bytes, ctx, dest, const_cast<void*>(source), settle};
}

void put(Job& job, shmem_ctx_t ctx, int pe, Location dest, const void* source, size_t bytes,
         LocalCompletion settle) {
  if (session_of(job, ctx).batches() &&
      job.router().batch(pe,
                         {dest, {static_cast<const std::byte*>(source), bytes}, std::nullopt})) {
    return;
  }
  job.router().put(pe, dest, source, bytes, settle);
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

template <LocalCompletion When>
void routed_put(void* dest, const void* source, size_t bytes, int pe, shmem_ctx_t ctx, Call call) {
  with_job(call, [&](Job& job) {
    const int target = world_pe(job, ctx, pe);
    if (bytes == 0) return;
    const Location where = checked_dest(dest, source, bytes, target);
    if (taken_over([&] { return as_put(ctx, target, where, source, bytes, When); })) return;
    put(job, ctx, target, where, source, bytes, When);
  });
}

template <LocalCompletion When>
void routed_get(void* dest, const void* source, size_t bytes, int pe, shmem_ctx_t ctx, Call call) {
  with_job(call, [&](Job& job) {
    const int target = world_pe(job, ctx, pe);
    if (bytes == 0) return;
    non_null("dest", dest);
    const Location where = remote("source", source, bytes, Access::kRead, target);
    if (taken_over([&] { return debug::Transfer{kGet, target, bytes, ctx, where, dest, When}; }))
      return;
    job.router().get(target, dest, where, bytes, When);
  });
}

template void routed_put<LocalCompletion::kOnReturn>(void*, const void*, size_t, int, shmem_ctx_t,
                                                     Call);
template void routed_put<LocalCompletion::kAtQuiet>(void*, const void*, size_t, int, shmem_ctx_t,
                                                    Call);
template void routed_get<LocalCompletion::kOnReturn>(void*, const void*, size_t, int, shmem_ctx_t,
                                                     Call);
template void routed_get<LocalCompletion::kAtQuiet>(void*, const void*, size_t, int, shmem_ctx_t,
                                                    Call);

void routed_atomic(Call call, shmem_ctx_t ctx, const void* target, const Atomic& operation,
                   void* fetched, LocalCompletion settle, int pe) {
  with_job(call, [&](Job& job) {
    const int owner = world_pe(job, ctx, pe);
    const Location where = operation.op == AtomicOp::kFetch
                               ? remote("source", target, operation.bytes, Access::kRead, owner)
                               : remote("dest", target, operation.bytes, Access::kWrite, owner);
    if (taken_over([&] {
          return debug::Transfer{kAtomic, owner, operation.bytes, ctx, where, fetched,
                                 settle,  {},    operation};
        }))
      return;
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
    const size_t extent = extent_of(shape.blocks, shape.dest_step, shape.block_bytes);
    const Location where = checked_dest(dest, source, extent, target);
    const auto describe = [&] {
      debug::Transfer it = as_put(ctx, target, where, source, shape.blocks * shape.block_bytes,
                                  LocalCompletion::kOnReturn);
      it.strides = shape;
      return it;
    };
    if (!taken_over(describe)) router.put_strided(target, where, source, shape);
  });
}

void strided_get(Call call, shmem_ctx_t ctx, void* dest, const void* source,
                 const StridedArguments& arguments, int pe) {
  strided(call, ctx, arguments, pe, [&](Router& router, int target, const Strides& shape) {
    non_null("dest", dest);
    const size_t extent = extent_of(shape.blocks, shape.source_step, shape.block_bytes);
    const Location where = remote("source", source, extent, Access::kRead, target);
    debug::show(kGet, target, shape.blocks * shape.block_bytes);
    router.get_strided(target, dest, where, shape);
  });
}

void put_with_signal(Call call, shmem_ctx_t ctx, void* dest, const void* source, size_t bytes,
                     const Signal& signal, LocalCompletion settle, int pe) {
  with_job(call, [&](Job& job) {
    Router& router = job.router();
    const int target = world_pe(job, ctx, pe);
    const Location word =
        remote("sig_addr", signal.address, sizeof(uint64_t), Access::kWrite, target);
    const Atomic operation = Atomic::of(signal_op(signal.op), signal.value);
    const Location where = bytes != 0 ? checked_dest(dest, source, bytes, target) : word;
    const auto describe = [&] {
      debug::Transfer it = as_put(ctx, target, where, source, bytes, settle);
      it.signal = {word, operation};
      return it;
    };
    if (taken_over(describe)) return;
    if (bytes != 0) {
      put(job, ctx, target, where, source, bytes, settle);
      router.fence();
    }
    router.signal(target, word, operation);
  });
}

}  // namespace pgas::api
