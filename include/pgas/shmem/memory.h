/* The symmetric heap, and pointers to other PEs. Include <shmem.h>, not this file. */

/**
 * @defgroup shmem_malloc shmem_malloc
 * @ingroup memory
 * @brief Allocates a block of symmetric memory on every PE.
 *
 * All PEs must make the same call with the same arguments. Each gets a pointer to its own copy of
 * the block, and passes that pointer to a put, get or atomic to name the copy of any other PE. The
 * block is aligned for any type, and one of 64 bytes or more starts a cache line.
 *
 * The heap grows as needed, within the memory that the host has available, or up to
 * `SHMEM_SYMMETRIC_SIZE` if that is set in the environment.
 *
 * @param size The size of the block in bytes. For shmem_calloc() it is the size of one element.
 * @param count The number of elements.
 * @param alignment A power of two, up to 1 GiB or the limit of the heap, whichever is less.
 * @param hints 0, or SHMEM_MALLOC_ATOMICS_REMOTE and SHMEM_MALLOC_SIGNAL_REMOTE joined by `|`. With
 *   any hint, the block starts a cache line.
 *
 * @return The block, or null if its size is 0. If any PE has no room, or the alignment is too
 * large, all PEs get null and the job goes on.
 *
 * @completion The call ends with the effect of shmem_barrier_all(), so the block exists on all PEs
 * when it returns. A call for 0 bytes returns at once.
 *
 * @errors The job ends with a message if `alignment` is not a power of two. Only `oshrun --check`
 * finds PEs that pass different sizes.
 *
 * @sample
 * @code{.c}
 * long* counts = shmem_calloc(100, sizeof(long));
 * if (counts == NULL) shmem_global_exit(EXIT_FAILURE);
 * shmem_atomic_inc(&counts[7], 0);
 * shmem_barrier_all();
 * if (shmem_my_pe() == 0) assert(counts[7] == shmem_n_pes());
 * shmem_free(counts);
 * @endcode
 *
 * @see shmem_free(), shmem_realloc(), shmemx_local_alloc()
 * @{
 */
/** Allocates a block, and does not clear it. */
PGAS_API void* PGAS_NAME(shmem_malloc)(size_t size);
/** Allocates an array that is filled with zeros. */
PGAS_API void* PGAS_NAME(shmem_calloc)(size_t count, size_t size);
/** Allocates a block whose address is a multiple of `alignment`. */
PGAS_API void* PGAS_NAME(shmem_align)(size_t alignment, size_t size);
/** Allocates a block, and says how it will be used. */
PGAS_API void* PGAS_NAME(shmem_malloc_with_hints)(size_t size, long hints);
/** @} */

/**
 * @defgroup shmem_realloc shmem_realloc
 * @ingroup memory
 * @brief Changes the size of a symmetric block.
 *
 * All PEs must make the call, for the same block and with the same size. The block may move. It
 * keeps its contents up to the smaller of the two sizes, but may lose an alignment that
 * shmem_align() gave it.
 *
 * @param ptr A block of the symmetric heap. With null, the call is shmem_malloc().
 * @param size The new size in bytes. With 0, the call is shmem_free().
 *
 * @return The block, or null if `size` is 0. If any PE has no room, all PEs get null and the old
 * block stays as it was.
 *
 * @completion The call has the effect of shmem_barrier_all() both before and after it changes the
 * block.
 *
 * @errors The job ends with a message if `ptr` is not the start of a live block.
 *
 * @see shmem_malloc(), shmem_free()
 * @{
 */
/** Grows or shrinks a block. */
PGAS_API void* PGAS_NAME(shmem_realloc)(void* ptr, size_t size);
/** @} */

/**
 * @defgroup shmem_free shmem_free
 * @ingroup memory
 * @brief Frees a symmetric block on every PE.
 *
 * All PEs must make the call, each with its own pointer to the same block.
 *
 * @param ptr A block of the symmetric heap. With null, the call does nothing and waits for nobody.
 *
 * @completion The call starts with the effect of shmem_barrier_all(), so no PE loses the block
 * while another still uses it. Complete transfers on other contexts than the default one yourself,
 * with shmem_ctx_quiet().
 *
 * @errors The job ends with a message if `ptr` is not the start of a live block, as when it is
 * freed twice.
 *
 * @see shmem_malloc(), shmem_realloc()
 * @{
 */
/** Returns a block to the symmetric heap. */
PGAS_API void PGAS_NAME(shmem_free)(void* ptr);
/** @} */

/**
 * @defgroup shmem_ptr shmem_ptr
 * @ingroup memory
 * @brief Gives a plain pointer to another PE's copy of a symmetric object.
 *
 * PEs on one node map each other's symmetric memory, so they can use ordinary loads and stores on
 * it. A PE on another node cannot be reached in that way, so always be ready for a null result. The
 * pointer is not a symmetric address: do not pass it as the remote side of a put or a get.
 *
 * @param dest A symmetric address, or a portable one from shmemx_portable_address().
 * @param pe The PE whose copy is wanted. For shmem_team_ptr() it is the number in `team`.
 * @param team The team that numbers `pe`.
 *
 * @return The pointer. It is null if that PE's memory is not mapped here, if `dest` is not
 * symmetric, if `pe` is out of range, or if `team` is SHMEM_TEAM_INVALID.
 *
 * @completion Stores through the pointer are ordered by shmem_fence() and completed by
 * shmem_quiet() or a barrier.
 *
 * @errors The job ends with a message if `team` has been destroyed.
 *
 * @sample
 * @code{.c}
 * static int box;
 * const int next = (shmem_my_pe() + 1) % shmem_n_pes();
 * int* direct = shmem_ptr(&box, next);
 * if (direct != NULL) {
 *   *direct = 42;
 * } else {
 *   shmem_p(&box, 42, next);
 * }
 * shmem_barrier_all();
 * assert(box == 42);
 * @endcode
 *
 * @see shmem_addr_accessible(), shmemx_segment_base()
 * @{
 */
/** Takes the PE's number in the job. */
PGAS_API void* PGAS_NAME(shmem_ptr)(const void* dest, int pe);
/** Takes the PE's number in a team. */
PGAS_API void* PGAS_NAME(shmem_team_ptr)(shmem_team_t team, const void* dest, int pe);
/** @} */

/**
 * @defgroup shmem_addr_accessible shmem_addr_accessible
 * @ingroup memory
 * @brief Tells whether puts and gets can reach an address on a PE.
 *
 * The call does not communicate, and does not tell whether a heap address is in a live block.
 *
 * @param addr Any address.
 * @param pe Any number.
 *
 * @return 1 if `addr` names memory that the caller shares with that PE. It is 0 for a private
 * address, for a PE that is out of range, and for a global variable if that PE runs another
 * executable.
 *
 * @see shmem_pe_accessible(), shmem_ptr()
 * @{
 */
/** Checks one address for one PE. */
PGAS_API int PGAS_NAME(shmem_addr_accessible)(const void* addr, int pe);
/** @} */
