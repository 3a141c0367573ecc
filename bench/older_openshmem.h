/* The newer calls that the heat, GUPS and sort examples make, as far as they use them, for a peer
 * that lacks them. It goes before the example's own source. */
#include <shmem.h>
#include <stdint.h>

#if SHMEM_MAJOR_VERSION == 1 && SHMEM_MINOR_VERSION < 6
#define shmem_ctx_session_start(...) ((void)0)
#define shmem_ctx_session_stop(...) ((void)0)
#endif

#if SHMEM_MAJOR_VERSION == 1 && SHMEM_MINOR_VERSION < 5
/* Open MPI 4's may return while another PE is still zeroing, which then loses updates. */
static inline void* calloc_and_wait(size_t count, size_t size) {
  void* block = shmem_calloc(count, size);
  shmem_barrier_all();
  return block;
}
#define shmem_calloc calloc_and_wait

/* clang-format off */
#define READ_FROM_EACH(work) \
  do { \
    shmem_barrier_all(); \
    for (int each = 0; each < shmem_n_pes(); each++) work; \
    shmem_barrier_all(); \
  } while (0)
#define shmem_sum_reduce(team, dest, source, one) READ_FROM_EACH(*(dest) += shmem_g(source, each))
#define shmem_max_reduce(team, dest, source, one) \
  READ_FROM_EACH(*(dest) = fmax(*(dest), shmem_g(source, each)))
#define shmem_fcollectmem(team, dest, source, bytes) \
  READ_FROM_EACH(shmem_getmem((char*)(dest) + each * (bytes), source, bytes, each))
#define shmem_put_signal(dest, source, count, address, value, set, pe) \
  (shmem_put(dest, source, count, pe), shmem_fence(), shmem_uint64_p(address, value, pe))
#define shmem_signal_wait_until shmem_uint64_wait_until
/* clang-format on */
#endif
