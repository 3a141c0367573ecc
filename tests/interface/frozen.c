/* This stops compiling if a header changes in a way that breaks programs built against a release.
 * Add to it, but never change or remove a line. Offsets are for 64 bits. */
#include <pgas/detail/inline_map.h>
#include <shmemx.h>

/* In C11 these are also generic macros. */
#undef shmem_signal_add
#undef shmem_signal_set
#undef shmem_swap
#undef shmem_sync
#undef shmem_wait
#undef shmem_wait_until

#include "functions.inc"

extern const shmem_team_t shmemx_team_world;
extern const shmem_team_t shmemx_team_shared;
extern const shmem_team_t shmemx_team_invalid;
extern const shmem_ctx_t shmemx_ctx_default;
extern const shmem_ctx_t shmemx_ctx_invalid;
extern struct pgas_inline_map pgas_inline_map_v1;

// What the hooks of `oshcc --race` use.
extern int pgas_race_is_on_v1;
extern void pgas_race_event_v1(uintptr_t, uintptr_t, uintptr_t, uintptr_t, unsigned);

/* A typedef may be repeated only with the same type. */
typedef struct pgas_team_state* shmem_team_t;
typedef struct pgas_ctx_state* shmem_ctx_t;
typedef struct pgas_channel_state* pgas_channel;
typedef struct pgas_request_state* pgas_request;
typedef int pgas_status;
typedef void (*pgas_handler)(const pgas_message*, void*);
typedef void* (*pgas_placer)(const pgas_message*, void*);
typedef void (*pgas_callback)(pgas_status, const pgas_receipt*, void*);
typedef void (*shmemx_operator)(void*, const void*, size_t, void*);
typedef int (*shmemx_yield_hook)(void*);

#define VALUE(expression, value) _Static_assert((expression) == (value), #expression " has changed")
#define FIELD(Struct, name, Type, offset) \
  VALUE(offsetof(Struct, name), offset);  \
  VALUE(_Generic(((Struct*)0)->name, Type : 1, default : 0), 1)

VALUE(sizeof(shmem_team_config_t), 4);
FIELD(shmem_team_config_t, num_contexts, int, 0);

VALUE(sizeof(shmem_ctx_session_config_t), 8);
FIELD(shmem_ctx_session_config_t, total_ops, size_t, 0);

VALUE(sizeof(shmemx_dimension), 24);
FIELD(shmemx_dimension, count, size_t, 0);
FIELD(shmemx_dimension, dest_stride, ptrdiff_t, 8);
FIELD(shmemx_dimension, source_stride, ptrdiff_t, 16);

VALUE(sizeof(shmemx_statement), 32);
FIELD(shmemx_statement, name, const char*, 0);
FIELD(shmemx_statement, caller, const void*, 8);
FIELD(shmemx_statement, awaited, const char*, 16);
FIELD(shmemx_statement, awaited_pe, int, 24);
FIELD(shmemx_statement, is_last, int, 28);

/* Only the library makes one, so it may grow. */
FIELD(pgas_message, channel, pgas_channel, 0);
FIELD(pgas_message, source, int, 8);
FIELD(pgas_message, id, int, 12);
FIELD(pgas_message, header, const void*, 16);
FIELD(pgas_message, header_bytes, size_t, 24);
FIELD(pgas_message, payload, const void*, 32);
FIELD(pgas_message, bytes, size_t, 40);

VALUE(sizeof(pgas_receipt), 48);
FIELD(pgas_receipt, source, int, 0);
FIELD(pgas_receipt, tag, uint64_t, 8);
FIELD(pgas_receipt, bytes, size_t, 16);

VALUE(sizeof(struct pgas_inline_peer), 16);
FIELD(struct pgas_inline_peer, pe, int, 0);
FIELD(struct pgas_inline_peer, pe_for_long_atomics, int, 4);
FIELD(struct pgas_inline_peer, distance, uintptr_t, 8);
FIELD(struct pgas_inline_segment, start, uintptr_t, 0);
FIELD(struct pgas_inline_segment, bytes, size_t, 8);
FIELD(struct pgas_inline_segment, peers, struct pgas_inline_peer*, 16);
FIELD(struct pgas_inline_map, heap, struct pgas_inline_segment, 0);
FIELD(struct pgas_inline_map, globals, struct pgas_inline_segment, 4112);
VALUE(sizeof(struct pgas_inline_map), 8224);

VALUE(SHMEMX_SEGMENT_OF(0x5a03123456789abc), 3);
VALUE(SHMEMX_OFFSET_OF(0x5a03123456789abc), 0x123456789abc);

/* The predefined handles are pointers, which C cannot compare while compiling. */
#undef PGAS_HANDLE
#define PGAS_HANDLE(type, number) number
VALUE(SHMEM_TEAM_INVALID, 0);
VALUE(SHMEM_TEAM_WORLD, 1);
VALUE(SHMEM_TEAM_SHARED, 2);
VALUE(SHMEM_CTX_INVALID, 0);
VALUE(SHMEM_CTX_DEFAULT, 1);

VALUE(SHMEM_MAX_NAME_LEN, 256);
VALUE(SHMEM_THREAD_SINGLE, 0);
VALUE(SHMEM_THREAD_FUNNELED, 1);
VALUE(SHMEM_THREAD_SERIALIZED, 2);
VALUE(SHMEM_THREAD_MULTIPLE, 3);
VALUE(SHMEM_CMP_EQ, 1);
VALUE(SHMEM_CMP_NE, 2);
VALUE(SHMEM_CMP_GT, 3);
VALUE(SHMEM_CMP_GE, 4);
VALUE(SHMEM_CMP_LT, 5);
VALUE(SHMEM_CMP_LE, 6);
VALUE(SHMEM_SIGNAL_SET, 0);
VALUE(SHMEM_SIGNAL_ADD, 1);
VALUE(SHMEM_MALLOC_ATOMICS_REMOTE, 1);
VALUE(SHMEM_MALLOC_SIGNAL_REMOTE, 2);
VALUE(SHMEM_TEAM_NUM_CONTEXTS, 1);
VALUE(SHMEM_CTX_SERIALIZED, 1);
VALUE(SHMEM_CTX_PRIVATE, 2);
VALUE(SHMEM_CTX_NOSTORE, 4);
VALUE(SHMEM_CTX_SESSION_TOTAL_OPS, 1);
VALUE(SHMEM_CTX_SESSION_BATCH, 1);
VALUE(SHMEM_SYNC_VALUE, 0);
VALUE(SHMEM_SYNC_SIZE, 64);
VALUE(SHMEM_REDUCE_MIN_WRKDATA_SIZE, 16);
VALUE(SHMEMX_MODE_CHECK, 1);
VALUE(SHMEMX_MODE_SHUFFLE, 2);
VALUE(SHMEMX_MODE_PROFILE, 4);
VALUE(SHMEMX_MODE_TRACE, 8);
VALUE(SHMEMX_MODE_RACE, 16);
VALUE(SHMEMX_SEGMENTS, 8);
VALUE(SHMEMX_MAX_DIMENSIONS, 32);
VALUE(PGAS_OK, 0);
VALUE(PGAS_AGAIN, 1);
VALUE(PGAS_ERR_ARGUMENT, -1);
VALUE(PGAS_ERR_TRUNCATED, -2);
VALUE(PGAS_ERR_MEMORY, -3);
VALUE(PGAS_ERR_STATE, -4);
VALUE(PGAS_CHANNEL_EXPLICIT, 1);
VALUE(PGAS_CHANNEL_THREAD, 2);
VALUE(PGAS_CHANNEL_BATCH, 4);
VALUE(PGAS_AM_MAX_HEADER, 128);
VALUE(PGAS_ANY_PE, -1);

VALUE(SHMEMX_UINT32, 5);
VALUE(SHMEMX_UINT64, 6);
VALUE(SHMEMX_INT8, 7);
VALUE(SHMEMX_UINT8, 8);
VALUE(SHMEMX_INT16, 9);
VALUE(SHMEMX_UINT16, 10);
VALUE(SHMEMX_ADD, 1);
VALUE(SHMEMX_MULTIPLY, 2);
VALUE(SHMEMX_DIVIDE, 3);
VALUE(SHMEMX_MIN, 4);
VALUE(SHMEMX_MAX, 5);
VALUE(SHMEMX_AND, 6);
VALUE(SHMEMX_OR, 7);
VALUE(SHMEMX_XOR, 8);
