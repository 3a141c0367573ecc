#include "api/shmem/checked_rma.hpp"

#include "api/remote_addresses.hpp"
#include "core/error.hpp"

namespace pgas::api {
namespace {

using enum debug::Transfer::Kind;

Location checked_dest(void* dest, const void* source, size_t bytes, int pe) {
  non_null("source", source);
  return remote("dest", dest, bytes, Access::kWrite, pe);
}

Target target_of(Job& job, shmem_ctx_t ctx, int pe) {
  const int in_the_world = world_pe(job, ctx, pe);
  return {scope_of(job, ctx), in_the_world};
}

debug::Transfer describe(debug::Transfer::Kind kind, shmem_ctx_t ctx, Target target,
                         Location remote, const void* local, size_t bytes, LocalCompletion when) {
  debug::Transfer it{kind, target.pe, bytes, ctx, target.context, remote, const_cast<void*>(local),
                     when};
  it.is_in_the_shared_domain =
      ctx != SHMEM_CTX_DEFAULT && context_of(ctx)->team->is_in_the_shared_domain;
  return it;
}

debug::Transfer describe(debug::Transfer::Kind kind, shmem_ctx_t ctx, Target target,
                         Location remote, const void* local, const Strides& shape) {
  debug::Transfer it = describe(kind, ctx, target, remote, local, shape.blocks * shape.block_bytes,
                                LocalCompletion::kOnReturn);
  it.strides = shape;
  return it;
}

AtomicOp signal_op(int op) {
  if (op == SHMEM_SIGNAL_SET) return AtomicOp::kSet;
  if (op == SHMEM_SIGNAL_ADD) return AtomicOp::kAdd;
  throw Error("sig_op {} is neither SHMEM_SIGNAL_SET nor SHMEM_SIGNAL_ADD", op);
}

template <class Copy>
void strided(Call call, shmem_ctx_t ctx, const StridedArguments& arguments, int pe, Copy copy) {
  with_job(call, [&](Job& job) {
    const Target target = target_of(job, ctx, pe);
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
    const Target target = target_of(job, ctx, pe);
    if (bytes == 0) return;
    const Location where = checked_dest(dest, source, bytes, target.pe);
    if (debug::offer([&] { return describe(kPut, ctx, target, where, source, bytes, When); }))
      return;
    job.router().put(target, where, source, bytes, When);
  });
}

template <LocalCompletion When>
void routed_get(void* dest, const void* source, size_t bytes, int pe, shmem_ctx_t ctx, Call call) {
  with_job(call, [&](Job& job) {
    const Target target = target_of(job, ctx, pe);
    if (bytes == 0) return;
    non_null("dest", dest);
    const Location where = remote("source", source, bytes, Access::kRead, target.pe);
    if (debug::offer([&] { return describe(kGet, ctx, target, where, dest, bytes, When); })) return;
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
    const Target owner = target_of(job, ctx, pe);
    const Location where = operation.op == AtomicOp::kFetch
                               ? remote("source", target, operation.bytes, Access::kRead, owner.pe)
                               : remote("dest", target, operation.bytes, Access::kWrite, owner.pe);
    if (debug::offer([&] {
          debug::Transfer it =
              describe(kAtomic, ctx, owner, where, fetched, operation.bytes, settle);
          it.operation = operation;
          return it;
        }))
      return;
    job.router().atomic(owner, where, operation, fetched, settle);
  });
}

void strided_put(Call call, shmem_ctx_t ctx, void* dest, const void* source,
                 const StridedArguments& arguments, int pe) {
  strided(call, ctx, arguments, pe, [&](Router& router, Target target, const Strides& shape) {
    const size_t extent = extent_of(shape.blocks, shape.dest_step, shape.block_bytes);
    const Location where = checked_dest(dest, source, extent, target.pe);
    if (!debug::offer([&] { return describe(kPut, ctx, target, where, source, shape); }))
      router.put(target, where, static_cast<const std::byte*>(source), shape);
  });
}

void strided_get(Call call, shmem_ctx_t ctx, void* dest, const void* source,
                 const StridedArguments& arguments, int pe) {
  strided(call, ctx, arguments, pe, [&](Router& router, Target target, const Strides& shape) {
    non_null("dest", dest);
    const size_t extent = extent_of(shape.blocks, shape.source_step, shape.block_bytes);
    const Location where = remote("source", source, extent, Access::kRead, target.pe);
    if (!debug::offer([&] { return describe(kGet, ctx, target, where, dest, shape); }))
      router.get(target, static_cast<std::byte*>(dest), where, shape);
  });
}

void put_with_signal(Call call, shmem_ctx_t ctx, void* dest, const void* source, size_t bytes,
                     const Signal& signal, LocalCompletion settle, int pe) {
  with_job(call, [&](Job& job) {
    Router& router = job.router();
    const Target target = target_of(job, ctx, pe);
    const Location word =
        remote("sig_addr", signal.address, sizeof(uint64_t), Access::kWrite, target.pe);
    const Atomic operation = Atomic::of(signal_op(signal.op), signal.value);
    const Location where = bytes != 0 ? checked_dest(dest, source, bytes, target.pe) : word;
    const auto description = [&] {
      debug::Transfer it = describe(kPut, ctx, target, where, source, bytes, settle);
      it.signal = {word, operation};
      return it;
    };
    if (debug::offer(description)) return;
    router.put_signal(target, where, {static_cast<const std::byte*>(source), bytes}, settle, word,
                      operation);
  });
}

}  // namespace pgas::api
