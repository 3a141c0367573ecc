/* OpenSHMEM 1.6. The functions are declared in pgas/detail/functions.h. */
#ifndef PGAS_SHMEM_H
#define PGAS_SHMEM_H

#include <stddef.h>
#include <stdint.h>

#define SHMEM_MAJOR_VERSION 1
#define SHMEM_MINOR_VERSION 6
#define SHMEM_MAX_NAME_LEN 256
#define SHMEM_VENDOR_STRING "pgas"

#define SHMEM_THREAD_SINGLE 0
#define SHMEM_THREAD_FUNNELED 1
#define SHMEM_THREAD_SERIALIZED 2
#define SHMEM_THREAD_MULTIPLE 3

#define SHMEM_CMP_EQ 1
#define SHMEM_CMP_NE 2
#define SHMEM_CMP_GT 3
#define SHMEM_CMP_GE 4
#define SHMEM_CMP_LT 5
#define SHMEM_CMP_LE 6

#define SHMEM_SIGNAL_SET 0
#define SHMEM_SIGNAL_ADD 1

#define SHMEM_MALLOC_ATOMICS_REMOTE 1L
#define SHMEM_MALLOC_SIGNAL_REMOTE 2L

/* The predefined handles are small numbers, so that they can initialize static variables. */
#ifdef __cplusplus
#define PGAS_HANDLE(type, number) (reinterpret_cast<type>(number))
#else
#define PGAS_HANDLE(type, number) ((type)(number))
#endif

typedef struct pgas_team_state* shmem_team_t;
#define SHMEM_TEAM_INVALID PGAS_HANDLE(shmem_team_t, 0L)
#define SHMEM_TEAM_WORLD PGAS_HANDLE(shmem_team_t, 1L)
#define SHMEM_TEAM_SHARED PGAS_HANDLE(shmem_team_t, 2L)

typedef struct {
  int num_contexts;
} shmem_team_config_t;
#define SHMEM_TEAM_NUM_CONTEXTS 1L

typedef struct pgas_ctx_state* shmem_ctx_t;
#define SHMEM_CTX_INVALID PGAS_HANDLE(shmem_ctx_t, 0L)
#define SHMEM_CTX_DEFAULT PGAS_HANDLE(shmem_ctx_t, 1L)
#define SHMEM_CTX_SERIALIZED 1L
#define SHMEM_CTX_PRIVATE 2L
#define SHMEM_CTX_NOSTORE 4L

typedef struct {
  size_t total_ops;
} shmem_ctx_session_config_t;
#define SHMEM_CTX_SESSION_TOTAL_OPS 1L
#define SHMEM_CTX_SESSION_BATCH 1L

/* ---- Deprecated, and still part of the standard ---- */

#define SHMEM_SYNC_VALUE 0L
#define SHMEM_SYNC_SIZE 64
#define SHMEM_BARRIER_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_BCAST_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_COLLECT_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_REDUCE_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_ALLTOALL_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_ALLTOALLS_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_REDUCE_MIN_WRKDATA_SIZE 16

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
