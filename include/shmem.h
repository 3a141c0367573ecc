/* OpenSHMEM 1.6. This file has the types and constants. The functions are declared and described
 * in pgas/shmem, one file for each topic. */
#ifndef PGAS_SHMEM_H
#define PGAS_SHMEM_H

#include <stddef.h>
#include <stdint.h>

/* The predefined handles are small numbers, so that they can initialize static variables. */
#ifdef __cplusplus
#define PGAS_HANDLE(type, number) (reinterpret_cast<type>(number))
#else
#define PGAS_HANDLE(type, number) ((type)(number))
#endif

/**
 * @defgroup shmem_constants shmem_constants
 * @ingroup setup
 * @brief Lists the types and constants of OpenSHMEM.
 *
 * Handles of teams and contexts can be copied, and compared with `==`. A handle means something
 * only on the PE that got it.
 *
 * @see shmem_init_thread(), shmem_wait_until(), shmem_team_split_strided(), shmem_ctx_create()
 * @{
 */

/** The major version of the standard. */
#define SHMEM_MAJOR_VERSION 1
/** The minor version of the standard. */
#define SHMEM_MINOR_VERSION 6
/** The room that shmem_info_get_name() may need, in characters. */
#define SHMEM_MAX_NAME_LEN 256
/** The name of this library. */
#define SHMEM_VENDOR_STRING "pgas"

/** The thread level of a program that has one thread. */
#define SHMEM_THREAD_SINGLE 0
/** The thread level at which only the thread that initialized the library calls it. */
#define SHMEM_THREAD_FUNNELED 1
/** The thread level at which any thread may call the library, but only one at a time. */
#define SHMEM_THREAD_SERIALIZED 2
/** The thread level at which several threads may call the library at once. */
#define SHMEM_THREAD_MULTIPLE 3

/** The variable is equal to the value. */
#define SHMEM_CMP_EQ 1
/** The variable is not equal to the value. */
#define SHMEM_CMP_NE 2
/** The variable is greater than the value. */
#define SHMEM_CMP_GT 3
/** The variable is greater than or equal to the value. */
#define SHMEM_CMP_GE 4
/** The variable is less than the value. */
#define SHMEM_CMP_LT 5
/** The variable is less than or equal to the value. */
#define SHMEM_CMP_LE 6

/** Makes shmem_put_signal() store its value in the signal. */
#define SHMEM_SIGNAL_SET 0
/** Makes shmem_put_signal() add its value to the signal. */
#define SHMEM_SIGNAL_ADD 1

/** Tells shmem_malloc_with_hints() that the block is for atomic operations. */
#define SHMEM_MALLOC_ATOMICS_REMOTE 1L
/** Tells shmem_malloc_with_hints() that the block is for signals. */
#define SHMEM_MALLOC_SIGNAL_REMOTE 2L

/** The handle of a team, which is an ordered group of PEs. */
typedef struct pgas_team_state* shmem_team_t;
/** No team. A split gives it to the PEs that are not members. */
#define SHMEM_TEAM_INVALID PGAS_HANDLE(shmem_team_t, 0L)
/** The team of all PEs, numbered as in the job. */
#define SHMEM_TEAM_WORLD PGAS_HANDLE(shmem_team_t, 1L)
/** The team of the PEs on the caller's node, whose heaps shmem_ptr() reaches. */
#define SHMEM_TEAM_SHARED PGAS_HANDLE(shmem_team_t, 2L)

/** The options of a new team. */
typedef struct {
  /** How many contexts the program means to make for the team. pgas sets no limit. */
  int num_contexts;
} shmem_team_config_t;
/** The bit of a mask that names the field `num_contexts`. */
#define SHMEM_TEAM_NUM_CONTEXTS 1L

/** The handle of a context, which is a stream of puts, gets and atomics. */
typedef struct pgas_ctx_state* shmem_ctx_t;
/** No context. A failed shmem_ctx_create() gives it. */
#define SHMEM_CTX_INVALID PGAS_HANDLE(shmem_ctx_t, 0L)
/** The context of all calls that take none. */
#define SHMEM_CTX_DEFAULT PGAS_HANDLE(shmem_ctx_t, 1L)
/** Promises that only one thread at a time will use a context. */
#define SHMEM_CTX_SERIALIZED 1L
/** Promises that only the thread that made a context will use it. */
#define SHMEM_CTX_PRIVATE 2L
/** Says that a context's fences and quiets need not cover plain stores. */
#define SHMEM_CTX_NOSTORE 4L

/** The options of shmem_ctx_session_start(). */
typedef struct {
  /** How many operations the program expects to issue in the session. pgas ignores it. */
  size_t total_ops;
} shmem_ctx_session_config_t;
/** The bit of a mask that names the field `total_ops`. */
#define SHMEM_CTX_SESSION_TOTAL_OPS 1L
/** Asks shmem_ctx_session_start() to send small operations in batches. */
#define SHMEM_CTX_SESSION_BATCH 1L

/** @} */

/**
 * @defgroup shmem_deprecated_constants shmem_deprecated_constants
 * @ingroup deprecated_calls
 * @brief Lists the constants of the active-set collectives, and old spellings.
 *
 * Some constants also have an older spelling that starts with an underscore, such as
 * `_SHMEM_CMP_EQ`. They are the six comparisons, the two versions, SHMEM_MAX_NAME_LEN,
 * SHMEM_VENDOR_STRING, and those on this page except SHMEM_SYNC_SIZE and the two all-to-all sizes.
 * The headers can also be included by their old paths, such as `<mpp/shmem.h>`.
 *
 * @see shmem_barrier()
 * @{
 */

/** The value that every element of a `pSync` array must have before its first use. */
#define SHMEM_SYNC_VALUE 0L
/** The length of a `pSync` array that suits any collective. */
#define SHMEM_SYNC_SIZE 64
/** The length of `pSync` for a barrier or a sync. */
#define SHMEM_BARRIER_SYNC_SIZE SHMEM_SYNC_SIZE
/** The length of `pSync` for a broadcast. */
#define SHMEM_BCAST_SYNC_SIZE SHMEM_SYNC_SIZE
/** The length of `pSync` for a collect. */
#define SHMEM_COLLECT_SYNC_SIZE SHMEM_SYNC_SIZE
/** The length of `pSync` for a reduction. */
#define SHMEM_REDUCE_SYNC_SIZE SHMEM_SYNC_SIZE
/** The length of `pSync` for an all-to-all. */
#define SHMEM_ALLTOALL_SYNC_SIZE SHMEM_SYNC_SIZE
/** The length of `pSync` for a strided all-to-all. */
#define SHMEM_ALLTOALLS_SYNC_SIZE SHMEM_SYNC_SIZE
/** The least length of the `pWrk` array of a reduction. */
#define SHMEM_REDUCE_MIN_WRKDATA_SIZE 16

/** @} */

#define _SHMEM_MAJOR_VERSION SHMEM_MAJOR_VERSION
#define _SHMEM_MINOR_VERSION SHMEM_MINOR_VERSION
#define _SHMEM_MAX_NAME_LEN SHMEM_MAX_NAME_LEN
#define _SHMEM_VENDOR_STRING SHMEM_VENDOR_STRING
#define _SHMEM_CMP_EQ SHMEM_CMP_EQ
#define _SHMEM_CMP_NE SHMEM_CMP_NE
#define _SHMEM_CMP_GT SHMEM_CMP_GT
#define _SHMEM_CMP_GE SHMEM_CMP_GE
#define _SHMEM_CMP_LT SHMEM_CMP_LT
#define _SHMEM_CMP_LE SHMEM_CMP_LE
#define _SHMEM_SYNC_VALUE SHMEM_SYNC_VALUE
#define _SHMEM_BARRIER_SYNC_SIZE SHMEM_BARRIER_SYNC_SIZE
#define _SHMEM_BCAST_SYNC_SIZE SHMEM_BCAST_SYNC_SIZE
#define _SHMEM_COLLECT_SYNC_SIZE SHMEM_COLLECT_SYNC_SIZE
#define _SHMEM_REDUCE_SYNC_SIZE SHMEM_REDUCE_SYNC_SIZE
#define _SHMEM_REDUCE_MIN_WRKDATA_SIZE SHMEM_REDUCE_MIN_WRKDATA_SIZE

/* ---- Functions ---- */

/* A call through the GOT saves the PLT's jump, and can still be interposed. */
#if __has_attribute(__noplt__)
#define PGAS_API __attribute__((__visibility__("default"), __noplt__))
#else
#define PGAS_API __attribute__((__visibility__("default")))
#endif

#include "pgas/detail/calls.h"

#define PGAS_NAME(name) name
#include "pgas/detail/functions.h"
#undef PGAS_NAME

#ifdef PGAS_INLINE
#include "pgas/detail/inline.h"
#endif

#ifdef Py_PYTHON_H
#include "pgas/detail/shmem4py.h"
#endif

#if defined(__cplusplus) && __cplusplus >= 201103L
#include "pgas/detail/overloads.h"
#elif defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L
#include "pgas/detail/generics.h"
#endif

#endif
