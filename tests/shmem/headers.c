/* Compiled as each C and C++ standard, with strict warnings. Every header may meet every other. */
#include <mpp/pshmem.h>
#include <mpp/shmem.h>
#include <mpp/shmemx.h>
#include <pshmem.h>
#include <shmem.h>
#include <shmemx.h>

#if SHMEM_MAJOR_VERSION != 1 || SHMEM_MINOR_VERSION != 6
#error "the version is wrong, or cannot be used in #if"
#endif

#if _SHMEM_MAJOR_VERSION != SHMEM_MAJOR_VERSION || _SHMEM_MINOR_VERSION != SHMEM_MINOR_VERSION || \
    _SHMEM_MAX_NAME_LEN != SHMEM_MAX_NAME_LEN || _SHMEM_SYNC_VALUE != SHMEM_SYNC_VALUE ||         \
    _SHMEM_CMP_EQ != SHMEM_CMP_EQ || _SHMEM_CMP_NE != SHMEM_CMP_NE ||                             \
    _SHMEM_CMP_GT != SHMEM_CMP_GT || _SHMEM_CMP_GE != SHMEM_CMP_GE ||                             \
    _SHMEM_CMP_LT != SHMEM_CMP_LT || _SHMEM_CMP_LE != SHMEM_CMP_LE ||                             \
    _SHMEM_BARRIER_SYNC_SIZE != SHMEM_BARRIER_SYNC_SIZE ||                                        \
    _SHMEM_BCAST_SYNC_SIZE != SHMEM_BCAST_SYNC_SIZE ||                                            \
    _SHMEM_COLLECT_SYNC_SIZE != SHMEM_COLLECT_SYNC_SIZE ||                                        \
    _SHMEM_REDUCE_SYNC_SIZE != SHMEM_REDUCE_SYNC_SIZE ||                                          \
    _SHMEM_REDUCE_MIN_WRKDATA_SIZE != SHMEM_REDUCE_MIN_WRKDATA_SIZE
#error "a deprecated spelling has another value"
#endif

#if SHMEM_SYNC_SIZE < SHMEM_BARRIER_SYNC_SIZE || SHMEM_SYNC_SIZE < SHMEM_BCAST_SYNC_SIZE ||  \
    SHMEM_SYNC_SIZE < SHMEM_COLLECT_SYNC_SIZE || SHMEM_SYNC_SIZE < SHMEM_REDUCE_SYNC_SIZE || \
    SHMEM_SYNC_SIZE < SHMEM_ALLTOALL_SYNC_SIZE || SHMEM_SYNC_SIZE < SHMEM_ALLTOALLS_SYNC_SIZE
#error "SHMEM_SYNC_SIZE is not enough for every collective"
#endif

#if (SHMEM_CTX_SERIALIZED & SHMEM_CTX_PRIVATE) || (SHMEM_CTX_SERIALIZED & SHMEM_CTX_NOSTORE) || \
    (SHMEM_CTX_PRIVATE & SHMEM_CTX_NOSTORE) ||                                                  \
    (SHMEM_MALLOC_ATOMICS_REMOTE & SHMEM_MALLOC_SIGNAL_REMOTE)
#error "options that are ORed together overlap"
#endif

shmem_team_t teams[] = {SHMEM_TEAM_WORLD, SHMEM_TEAM_SHARED, SHMEM_TEAM_INVALID};
shmem_ctx_t contexts[] = {SHMEM_CTX_DEFAULT, SHMEM_CTX_INVALID};
char vendor[SHMEM_MAX_NAME_LEN] = SHMEM_VENDOR_STRING;
char old_vendor[_SHMEM_MAX_NAME_LEN] = _SHMEM_VENDOR_STRING;
long psync[SHMEM_SYNC_SIZE] = {SHMEM_SYNC_VALUE};
long word;

/* The first two names are both deprecated functions and generics. */
int call_functions(void) {
  shmem_sync(0, 0, 1, psync);
  shmem_wait_until(&word, SHMEM_CMP_EQ, 0);
  pshmem_long_p(&word, 1, pshmem_my_pe());
  return teams[0] == SHMEM_TEAM_WORLD && contexts[0] != SHMEM_CTX_INVALID;
}

#if defined(__cplusplus) || __STDC_VERSION__ >= 201112L
int call_generics(void) {
  shmem_put(contexts[0], &word, psync, 1, 0);
  shmem_atomic_add(&word, shmem_g(&word, 0), 0);
  return shmem_sync(teams[0]);
}
#endif
