/* Extensions to OpenSHMEM, for the runtimes of other languages.
 *
 * As with the standard's calls, a bad argument ends the job with a message, and a PE number is the
 * world's unless the call takes a team. Requests are those of <pgas/am.h>, and need no channel. */
#ifndef PGAS_SHMEMX_H
#define PGAS_SHMEMX_H

#include "pgas/am.h"
#include "shmem.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The predefined handles, for languages that cannot read macros. Valid at any time. ---- */

#define PGAS_DATA extern __attribute__((__visibility__("default")))
PGAS_DATA const shmem_team_t shmemx_team_world;
PGAS_DATA const shmem_team_t shmemx_team_shared;
PGAS_DATA const shmem_team_t shmemx_team_invalid;
PGAS_DATA const shmem_ctx_t shmemx_ctx_default;
PGAS_DATA const shmem_ctx_t shmemx_ctx_invalid;
#undef PGAS_DATA

/* ---- Memory that belongs to one PE ----
 *
 * None of this is collective, and handlers may use it. The owner works with its plain pointer, also
 * in shmem_wait_until, shmem_test and shmem_signal_fetch. Other PEs need a portable address. Before
 * the memory is freed or unregistered, all transfers and messages that use it must be complete. */

/* Neighbours on the node map this memory, as they do the symmetric heap. `alignment` is a power of
 * two up to 2 MiB, or 0 for that of shmem_malloc. Returns null if `bytes` is 0 or there is no room.
 * The last shmem_finalize frees what is left. */
PGAS_API void* shmemx_local_alloc(size_t bytes, size_t alignment);
PGAS_API void shmemx_local_free(void* block_or_null);

/* Opens a long-lived, writable buffer of the caller's to all PEs. It may not overlap another
 * registered one. Nobody maps it, so neighbours reach it through a thread of the owner, which takes
 * microseconds. Returns 0, or nonzero if the network cannot register it. For memory that is
 * symmetric or from shmemx_local_alloc, both calls do nothing. No bytes register nothing, and
 * leave nothing to unregister. */
PGAS_API int shmemx_register(void* start, size_t bytes);
PGAS_API void shmemx_unregister(void* start_or_null);

/* ---- Portable addresses ---- */

/* The name that all PEs have for a byte of the caller's symmetric, shmemx_local_alloc or registered
 * memory. Null for any other, and a portable address is returned as it is.
 *
 * It is a plain value: it can be sent anywhere, and pointer arithmetic within an object works on
 * it, but it cannot be dereferenced. Every put, get, atomic and signal takes it as the remote
 * address, as do shmem_ptr, shmem_team_ptr and shmem_addr_accessible. The PE that goes with it is
 * the owner, or any PE if the memory is symmetric. On the owner, shmem_ptr turns it back. */
PGAS_API void* shmemx_portable_address(const void* local);

/* For reaching a neighbour's memory with no call. If the base of a portable address's segment is
 * not null for a PE, then that PE's byte is at the base plus the offset. Otherwise use the ordinary
 * calls. Bases stay the same from init to finalize, however memory grows, so they can be put in a
 * table once. The null pointer is in segment 0, whose base is always null. */
enum { SHMEMX_SEGMENTS = 8 };
#define SHMEMX_SEGMENT_OF(portable) ((uintptr_t)(portable) >> 48 & 7)
#define SHMEMX_OFFSET_OF(portable) ((uintptr_t)(portable) << 16 >> 16)
PGAS_API void* shmemx_segment_base(int segment, int pe);

/* Whether the CPU's atomic instructions on a mapped word of `bytes` bytes, 4 or 8, are atomic with
 * the library's operations on it. The answer is the same on all PEs from init to finalize. */
PGAS_API int shmemx_cpu_atomics(size_t bytes);

/* ---- Transfers with a request ----
 *
 * When the request completes, a get's data has arrived, and a put's is visible at its target as
 * after shmem_quiet. Until then, or until a shmem_quiet or a call that implies one, the local
 * buffer is the library's. A transfer that is over at once, as any within a node is, yields a null
 * request. Handlers may make these calls. */

PGAS_API void shmemx_put_nb(void* dest, const void* source, size_t bytes, int pe,
                            pgas_request* request);
PGAS_API void shmemx_get_nb(void* dest, const void* source, size_t bytes, int pe,
                            pgas_request* request);

/* Strides are in bytes, and may be negative. A source's may be 0. */
typedef struct {
  size_t count;
  ptrdiff_t dest_stride;
  ptrdiff_t source_stride;
} shmemx_dimension;
enum { SHMEMX_MAX_DIMENSIONS = 32 };

/* Copies an array section. `dest` and `source` are the elements whose indices are all 0. Dimensions
 * may come in any order, and with none there is one element. The destination's elements may overlap
 * neither each other nor the source's. With no request, these return as shmem_putmem and
 * shmem_getmem do. */
PGAS_API void shmemx_put_strided(void* dest, const void* source, size_t element_bytes,
                                 const shmemx_dimension* dimensions, int dimension_count, int pe,
                                 pgas_request* request_or_null);
PGAS_API void shmemx_get_strided(void* dest, const void* source, size_t element_bytes,
                                 const shmemx_dimension* dimensions, int dimension_count, int pe,
                                 pgas_request* request_or_null);

/* Copies by a list of indices into an array of `pe`'s, whose elements have `element_bytes` each.
 * The local elements lie side by side, and do not overlap the array. `indices` is free again on
 * return. With no request, these return as shmem_getmem and shmem_putmem do.
 *
 * shmemx_gather sets dest[i] to source[indices[i]]. shmemx_scatter sets dest[indices[i]] to
 * source[i]; where an index is repeated, the result is undefined. */
PGAS_API void shmemx_gather(void* dest, const void* source, const size_t* indices, size_t count,
                            size_t element_bytes, int pe, pgas_request* request_or_null);
PGAS_API void shmemx_scatter(void* dest, const void* source, const size_t* indices, size_t count,
                             size_t element_bytes, int pe, pgas_request* request_or_null);

/* Integers may be signed or unsigned, and wrap around. */
enum { SHMEMX_INT32 = 1, SHMEMX_INT64, SHMEMX_FLOAT, SHMEMX_DOUBLE };

/* Adds source[i] to dest[indices[i]], for elements of one of those types. Indices may be repeated.
 * Each addition is atomic, also with the standard's atomics on the element, and their order is not
 * defined. */
PGAS_API void shmemx_scatter_add(void* dest, const void* source, const size_t* indices,
                                 size_t count, int type, int pe, pgas_request* request_or_null);

/* ---- Teams ---- */

/* Collective over `parent`. PEs of one color form a team, ordered by key and then as in the parent.
 * A negative color yields SHMEM_TEAM_INVALID. The rest is as for shmem_team_split_strided. */
PGAS_API int shmemx_team_split(shmem_team_t parent, int color, int key,
                               const shmem_team_config_t* config, long config_mask,
                               shmem_team_t* new_team);

/* ---- Collectives on any memory ----
 *
 * Buffers are plain pointers, to memory that need not be symmetric. All members start a team's
 * collectives in the same order, and a blocking call does not match its _nb twin. Any number may be
 * outstanding, also during blocking ones, and they may complete in any order. They advance in every
 * call that would run handlers, and the buffers are the library's until the request completes.
 * shmem_team_destroy and shmem_finalize wait for them. */

/* Sets left[i] to left[i] combined with right[i], for `count` elements that need an alignment of at
 * most 64. It must be associative but need not commute: `left` is from lower ranks. It calls
 * nothing in this library, and may not throw. */
typedef void (*shmemx_operator)(void* left, const void* right, size_t count, void* user);

/* Copies the root's buffer to that of every other member. */
PGAS_API void shmemx_broadcast(shmem_team_t team, void* buffer, size_t bytes, int root);
PGAS_API void shmemx_broadcast_nb(shmem_team_t team, void* buffer, size_t bytes, int root,
                                  pgas_request* request);

/* Every member gets the same bits. `dest` is `source`, or does not overlap it. */
PGAS_API void shmemx_reduce(shmem_team_t team, void* dest, const void* source, size_t count,
                            size_t element_bytes, shmemx_operator combine, void* user);
PGAS_API void shmemx_reduce_nb(shmem_team_t team, void* dest, const void* source, size_t count,
                               size_t element_bytes, shmemx_operator combine, void* user,
                               pgas_request* request);

/* Does a shmem_quiet. The request completes once every member has made the call. */
PGAS_API void shmemx_barrier_nb(shmem_team_t team, pgas_request* request);

/* ---- Task schedulers ---- */

/* Returns nonzero if other tasks are ready to run, which keeps the thread from sleeping. */
typedef int (*shmemx_yield_hook)(void* user);

/* From now on, while a call of this thread waits, it calls `hook` whenever it finds nothing to do.
 * The hook may call the library, or switch to tasks that do, at any thread level. It must return on
 * the same thread, and may not throw. Tasks keep the rules for threads: for instance, only one at a
 * time makes a team's collective calls. It is not called in handlers, callbacks, init or finalize.
 * This call is valid at any time. */
PGAS_API void shmemx_set_yield_hook(shmemx_yield_hook hook_or_null, void* user);

#ifdef __cplusplus
}
#endif

#endif
