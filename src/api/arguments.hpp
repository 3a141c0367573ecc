// Turns the program's handles, PE numbers and counts into the library's, or throws.
#pragma once

#include <shmem.h>

#include <cstdint>

#include "coll/active_set.hpp"
#include "core/strided.hpp"
#include "runtime/process.hpp"

namespace pgas::api {

[[noreturn]] void refuse_null(const char* argument);

template <class T>
T* non_null(const char* argument, T* pointer) {
  if (pointer == nullptr) [[unlikely]]
    refuse_null(argument);
  return pointer;
}

// ---- Teams: a handle is the team's slot plus one, with its serial number in the high bits ----

inline constexpr int kSlotBits = 16;

inline shmem_team_t handle_of(const coll::Team* team) noexcept {
  if (team == nullptr) return SHMEM_TEAM_INVALID;
  return reinterpret_cast<shmem_team_t>(team->serial() << kSlotBits |
                                        static_cast<uintptr_t>(team->slot() + 1));
}

[[noreturn]] void refuse_team(shmem_team_t handle);

inline coll::Team* find_team(Job& job, shmem_team_t handle) noexcept {
  const auto bits = reinterpret_cast<uintptr_t>(handle);
  coll::Team* team = job.teams().find(bits % (1 << kSlotBits) - 1);
  return team != nullptr && team->serial() == bits >> kSlotBits ? team : nullptr;
}

inline coll::Team& team_of(Job& job, shmem_team_t handle) {
  coll::Team* team = find_team(job, handle);
  if (team == nullptr) [[unlikely]]
    refuse_team(handle);
  return *team;
}

// The four arguments of a deprecated collective.
struct ActiveSetArguments {
  int start;
  int log_stride;
  int size;
  long* sync;
};

coll::ActiveSets::Lease active_set_of(Job& job, const ActiveSetArguments& set);

// ---- Requests: a handle is the request's address ----

inline pgas_request handle_of(Request* request) noexcept {
  return reinterpret_cast<pgas_request>(request);
}

inline Request* request_of(pgas_request handle) noexcept {
  return reinterpret_cast<Request*>(handle);
}

// ---- Contexts: a handle is the context's address ----

inline TeamContext* context_of(shmem_ctx_t ctx) noexcept {
  return reinterpret_cast<TeamContext*>(ctx);
}

[[noreturn]] void refuse_context(shmem_ctx_t ctx);

inline TeamContext& live_context(shmem_ctx_t ctx) {
  if (context_of(ctx)->team == nullptr) [[unlikely]]
    refuse_context(ctx);
  return *context_of(ctx);
}

// `ctx` is not SHMEM_CTX_INVALID.
inline Context& scope_of(Job& job, shmem_ctx_t ctx) {
  return ctx == SHMEM_CTX_DEFAULT ? job.router().default_context() : live_context(ctx);
}

// For the fast path: the world's number for `pe`, or an invalid number.
[[gnu::always_inline]] inline int world_pe_or_none(shmem_ctx_t ctx, int pe) noexcept {
  if (ctx == SHMEM_CTX_DEFAULT) return pe;
  if (ctx == SHMEM_CTX_INVALID || !context_of(ctx)->members.has_rank(pe)) [[unlikely]]
    return -1;
  return context_of(ctx)->members.pe(pe);
}

int world_pe(Job& job, shmem_ctx_t ctx, int pe);

// The fast path of every transfer: where `address` is mapped for `pe`, or null for the slow path.
[[gnu::always_inline]] inline std::byte* direct(shmem_ctx_t ctx, const void* address, size_t bytes,
                                                int pe) noexcept {
  // Reached through a register, the map's fields take fewer bytes of code. That keeps the longer
  // path, to a global variable, within one cache line.
  const AddressMap* addresses = &process::addresses;
  asm("" : "+r"(addresses));
  return addresses->direct(address, bytes, world_pe_or_none(ctx, pe));
}

// For one element. Segments end on a page, so an aligned element that starts in one ends in it.
[[gnu::always_inline]] inline std::byte* direct(shmem_ctx_t ctx, const void* element,
                                                int pe) noexcept {
  return direct(ctx, element, 1, pe);
}

// ---- Sizes. A size that overflows becomes SIZE_MAX, which no symmetric memory can hold. ----

inline size_t times(size_t count, size_t bytes) noexcept {
  size_t product = 0;
  return __builtin_mul_overflow(count, bytes, &product) ? SIZE_MAX : product;
}

// The arguments count elements. Strides run from block to block, and may not make blocks overlap.
Strides strides_of(size_t element_bytes, ptrdiff_t dst, ptrdiff_t sst, size_t block_elements,
                   size_t blocks);

// The bytes from the first block's start to the last one's end. `blocks` is at least 1.
size_t extent_of(size_t blocks, size_t step, size_t block_bytes) noexcept;

// An empty range may have any address, and its location means nothing.
inline Location symmetric(const char* argument, const void* address, size_t bytes, Access access) {
  if (bytes == 0) return {Segment::kLibrary, 0};
  const Location where = process::addresses.locate(argument, address, bytes, access);
  debug::tell(&debug::Mode::touch, argument, where, bytes);
  return where;
}

[[noreturn]] void refuse_variable(const char* argument, const void* address, int pe);
void require_shared(coll::Group& group, const char* argument, Location where);

// As symmetric(), for an object that every member of `group` must have.
inline Location symmetric_in(coll::Group& group, const char* argument, const void* address,
                             size_t bytes, Access access) {
  const Location where = symmetric(argument, address, bytes, access);
  if (process::addresses.has_several_executables()) [[unlikely]]
    require_shared(group, argument, where);
  return where;
}

// For the race detector, once a collective has been entered.
[[gnu::always_inline]] inline void use_buffers(void* dest, size_t dest_bytes, const void* source,
                                               size_t source_bytes) {
  debug::use_buffer(debug::LocalBuffer::read(source, source_bytes));
  debug::use_buffer(debug::LocalBuffer::written(dest, dest_bytes));
}

// Starts a collective whose members must all name the same objects.
[[gnu::always_inline]] inline void enter_symmetric_collective(coll::Group& group, size_t count,
                                                              Location dest, Location source,
                                                              auto... more) {
  debug::enter_collective(group, debug::argument("nelems", count), more...,
                          debug::argument("dest at offset", dest.offset),
                          debug::argument("source at offset", source.offset));
}

}  // namespace pgas::api
