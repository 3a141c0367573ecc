/* Memory that belongs to one PE, and portable addresses. Include <shmemx.h>, not this file. */
#ifndef PGAS_SHMEMX_MEMORY_H
#define PGAS_SHMEMX_MEMORY_H

#include "../../shmem.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * @defgroup shmemx_local_alloc shmemx_local_alloc
 * @ingroup extensions
 * @brief Allocates memory on one PE that other PEs can reach.
 *
 * The calls are not collective, and a handler may make them. The owner uses the plain pointer, also
 * in shmem_wait_until(), shmem_test() and shmem_signal_fetch(). Other PEs need the address from
 * shmemx_portable_address(). PEs on the same node map this memory, as they do the symmetric heap.
 * The last shmem_finalize() frees what is left. The entry of shmemx_portable_address() has an
 * example.
 *
 * @param bytes The size of the block.
 * @param alignment A power of two up to 2 MiB, or 0 for the alignment that shmem_malloc() gives.
 * @param block_or_null A block that this PE has allocated. With null the call does nothing.
 *
 * @return The block, or null if `bytes` is 0 or there is no room.
 *
 * @completion Freeing waits for nobody. All transfers and messages that use the block must be
 * complete first.
 *
 * @errors The job ends with a message if the alignment is not valid, or if the block to free is not
 * a live one of this PE.
 *
 * @see shmemx_portable_address(), shmemx_register(), shmem_malloc()
 * @{
 */
/** Allocates a block. */
PGAS_API void* shmemx_local_alloc(size_t bytes, size_t alignment);
/** Frees a block. */
PGAS_API void shmemx_local_free(void* block_or_null);
/** @} */

/**
 * @defgroup shmemx_register shmemx_register
 * @ingroup extensions
 * @brief Lets other PEs reach a buffer that the program has allocated itself.
 *
 * The calls are not collective, and a handler may make them. Other PEs name the buffer by its
 * address from shmemx_portable_address(). They cannot map it, so even on the same node each access
 * goes through a thread of the owner, and takes microseconds. Prefer shmemx_local_alloc(), and
 * register only long-lived buffers.
 *
 * Both calls do nothing for memory that is symmetric or comes from shmemx_local_alloc().
 *
 * @param start A writable buffer, which may not overlap another registered one.
 * @param bytes The size of the buffer. With 0 nothing is registered, so there is nothing to
 *   unregister.
 * @param start_or_null The start of a registered buffer. With null the call does nothing.
 *
 * @return shmemx_register() returns 0, or a nonzero value if the network cannot register the
 * buffer.
 *
 * @completion All transfers and messages that use the buffer must be complete before it is
 * unregistered.
 *
 * @errors The job ends with a message if the buffer is not all writable or overlaps a registered
 * one, if no registered buffer starts at `start_or_null`, or if a PE accesses a buffer that is no
 * longer registered.
 *
 * @see shmemx_local_alloc(), shmemx_portable_address()
 * @{
 */
/** Opens a buffer to all PEs. */
PGAS_API int shmemx_register(void* start, size_t bytes);
/** Closes a buffer again. */
PGAS_API void shmemx_unregister(void* start_or_null);
/** @} */

/**
 * @defgroup shmemx_portable_address shmemx_portable_address
 * @ingroup extensions
 * @brief Turns a pointer into an address that means the same on every PE.
 *
 * A portable address is a plain value. It can be sent anywhere, and pointer arithmetic within one
 * object works on it, but it cannot be dereferenced. Every put, get, atomic and signal takes it as
 * the remote address, and so do shmem_ptr(), shmem_team_ptr() and shmem_addr_accessible(). Pass the
 * owner of the memory as the PE, or any PE if the memory is symmetric. On the owner, shmem_ptr()
 * turns it back into a pointer.
 *
 * @param local A pointer into the caller's symmetric memory, a block from shmemx_local_alloc(), or
 *   a buffer given to shmemx_register().
 *
 * @return The portable address, or null for any other memory. An address that is already portable
 * is returned as it is.
 *
 * @sample
 * @code{.c}
 * long *own = NULL, *portable = NULL;
 * if (shmem_my_pe() == 0) {
 *   own = shmemx_local_alloc(sizeof *own, 0);
 *   own[0] = 42;
 *   portable = shmemx_portable_address(own);
 * }
 * shmemx_broadcast(SHMEM_TEAM_WORLD, &portable, sizeof portable, 0);
 * assert(shmem_g(portable, 0) == 42);
 * shmem_barrier_all();
 * shmemx_local_free(own);
 * @endcode
 *
 * @see shmemx_local_alloc(), shmemx_segment_base()
 * @{
 */
/** Gives the portable address of a byte of the caller's memory. */
PGAS_API void* shmemx_portable_address(const void* local);
/** @} */

/**
 * @defgroup shmemx_segment_base shmemx_segment_base
 * @ingroup extensions
 * @brief Lets compiled code reach a PE on the same node without a call.
 *
 * A portable address consists of a segment and an offset. If the base of that segment is not null
 * for a PE, then the byte of that PE is at the base plus the offset. Otherwise use the ordinary
 * calls. Bases stay the same from shmem_init() to shmem_finalize(), however memory grows, so a
 * runtime can put them in a table once.
 *
 * @param segment A number from 0 to `SHMEMX_SEGMENTS - 1`. The null pointer is in segment 0, whose
 *   base is always null.
 * @param pe The number of the PE in the job.
 * @param bytes The size of a word: 4 or 8.
 *
 * @return shmemx_segment_base() returns the base, or null if the caller does not map that segment.
 * Under `oshrun --check` or `--race` all bases are null, so that the library sees every access.
 *
 * shmemx_cpu_atomics() returns 1 if the CPU's atomic instructions on a mapped word are atomic with
 * the library's operations on it, and otherwise 0. The answer is the same on all PEs for the whole
 * job.
 *
 * @errors The job ends with a message if `segment`, `pe` or `bytes` is out of range.
 *
 * @sample
 * @code{.c}
 * long* word = shmem_calloc(1, sizeof(long));
 * long* portable = shmemx_portable_address(word);
 * char* base = shmemx_segment_base(SHMEMX_SEGMENT_OF(portable), 0);
 * const long value = base ? *(long*)(base + SHMEMX_OFFSET_OF(portable))
 *                         : shmem_g(portable, 0);
 * assert(value == 0);
 * shmem_free(word);
 * @endcode
 *
 * @see shmemx_portable_address(), shmem_ptr()
 * @{
 */
/** The size of a table of bases. */
enum {
  /** The number of segments that each PE has. */
  SHMEMX_SEGMENTS = 8
};
/** The segment of a portable address. */
#define SHMEMX_SEGMENT_OF(portable) ((uintptr_t)(portable) >> 48 & 7)
/** The offset of a portable address within its segment. */
#define SHMEMX_OFFSET_OF(portable) ((uintptr_t)(portable) << 16 >> 16)
/** Tells where the caller has mapped a segment of a PE. */
PGAS_API void* shmemx_segment_base(int segment, int pe);
/** Tells whether atomic instructions may be used on mapped words of a given size. */
PGAS_API int shmemx_cpu_atomics(size_t bytes);
/** @} */

#ifdef __cplusplus
}
#endif

#endif
