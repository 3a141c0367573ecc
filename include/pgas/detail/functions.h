/* Declares every function under the name PGAS_NAME(name). Not an interface: <shmem.h> includes
 * this once for the standard names, and <pshmem.h> once more for the profiling twins. */

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Start, end and queries ---- */

PGAS_API void PGAS_NAME(shmem_init)(void);
PGAS_API int PGAS_NAME(shmem_init_thread)(int requested, int* provided);
PGAS_API void PGAS_NAME(shmem_finalize)(void);
PGAS_API __attribute__((__noreturn__)) void PGAS_NAME(shmem_global_exit)(int status);
PGAS_API void PGAS_NAME(shmem_query_initialized)(int* initialized);
PGAS_API void PGAS_NAME(shmem_query_thread)(int* provided);
PGAS_API int PGAS_NAME(shmem_my_pe)(void);
PGAS_API int PGAS_NAME(shmem_n_pes)(void);
PGAS_API int PGAS_NAME(shmem_pe_accessible)(int pe);
PGAS_API void PGAS_NAME(shmem_info_get_version)(int* major, int* minor);
PGAS_API void PGAS_NAME(shmem_info_get_name)(char* name);
PGAS_API void PGAS_NAME(shmem_pcontrol)(int level, ...);

/* ---- Symmetric memory ---- */

PGAS_API void* PGAS_NAME(shmem_malloc)(size_t size);
PGAS_API void* PGAS_NAME(shmem_malloc_with_hints)(size_t size, long hints);
PGAS_API void* PGAS_NAME(shmem_calloc)(size_t count, size_t size);
PGAS_API void* PGAS_NAME(shmem_align)(size_t alignment, size_t size);
PGAS_API void* PGAS_NAME(shmem_realloc)(void* ptr, size_t size);
PGAS_API void PGAS_NAME(shmem_free)(void* ptr);
PGAS_API int PGAS_NAME(shmem_addr_accessible)(const void* addr, int pe);
PGAS_API void* PGAS_NAME(shmem_ptr)(const void* dest, int pe);
PGAS_API void* PGAS_NAME(shmem_team_ptr)(shmem_team_t team, const void* dest, int pe);

/* ---- Teams ---- */

PGAS_API int PGAS_NAME(shmem_team_my_pe)(shmem_team_t team);
PGAS_API int PGAS_NAME(shmem_team_n_pes)(shmem_team_t team);
PGAS_API int PGAS_NAME(shmem_team_get_config)(shmem_team_t team, long config_mask,
                                              shmem_team_config_t* config);
PGAS_API int PGAS_NAME(shmem_team_translate_pe)(shmem_team_t src_team, int src_pe,
                                                shmem_team_t dest_team);
PGAS_API int PGAS_NAME(shmem_team_split_strided)(shmem_team_t parent_team, int start, int stride,
                                                 int size, const shmem_team_config_t* config,
                                                 long config_mask, shmem_team_t* new_team);
PGAS_API int PGAS_NAME(shmem_team_split_2d)(shmem_team_t parent_team, int xrange,
                                            const shmem_team_config_t* xaxis_config,
                                            long xaxis_mask, shmem_team_t* xaxis_team,
                                            const shmem_team_config_t* yaxis_config,
                                            long yaxis_mask, shmem_team_t* yaxis_team);
PGAS_API void PGAS_NAME(shmem_team_destroy)(shmem_team_t team);

/* ---- Contexts ---- */

PGAS_API int PGAS_NAME(shmem_ctx_create)(long options, shmem_ctx_t* ctx);
PGAS_API int PGAS_NAME(shmem_team_create_ctx)(shmem_team_t team, long options, shmem_ctx_t* ctx);
PGAS_API void PGAS_NAME(shmem_ctx_destroy)(shmem_ctx_t ctx);
PGAS_API int PGAS_NAME(shmem_ctx_get_team)(shmem_ctx_t ctx, shmem_team_t* team);
PGAS_API void PGAS_NAME(shmem_ctx_session_start)(shmem_ctx_t ctx, long options,
                                                 const shmem_ctx_session_config_t* config,
                                                 long config_mask);
PGAS_API void PGAS_NAME(shmem_ctx_session_stop)(shmem_ctx_t ctx);

/* ---- Signals ---- */

PGAS_API void PGAS_NAME(shmem_signal_add)(uint64_t* sig_addr, uint64_t signal, int pe);
PGAS_API void PGAS_NAME(shmem_signal_set)(uint64_t* sig_addr, uint64_t signal, int pe);
PGAS_API void PGAS_NAME(shmem_ctx_signal_add)(shmem_ctx_t ctx, uint64_t* sig_addr, uint64_t signal,
                                              int pe);
PGAS_API void PGAS_NAME(shmem_ctx_signal_set)(shmem_ctx_t ctx, uint64_t* sig_addr, uint64_t signal,
                                              int pe);
PGAS_API uint64_t PGAS_NAME(shmem_signal_fetch)(const uint64_t* sig_addr);
PGAS_API uint64_t PGAS_NAME(shmem_signal_wait_until)(uint64_t* sig_addr, int cmp,
                                                     uint64_t cmp_value);

/* ---- Ordering and synchronization ---- */

PGAS_API void PGAS_NAME(shmem_fence)(void);
PGAS_API void PGAS_NAME(shmem_quiet)(void);
PGAS_API void PGAS_NAME(shmem_pe_quiet)(const int* target_pes, size_t npes);
PGAS_API void PGAS_NAME(shmem_ctx_fence)(shmem_ctx_t ctx);
PGAS_API void PGAS_NAME(shmem_ctx_quiet)(shmem_ctx_t ctx);
PGAS_API void PGAS_NAME(shmem_ctx_pe_quiet)(shmem_ctx_t ctx, const int* target_pes, size_t npes);
PGAS_API void PGAS_NAME(shmem_barrier_all)(void);
PGAS_API void PGAS_NAME(shmem_sync_all)(void);
PGAS_API int PGAS_NAME(shmem_team_sync)(shmem_team_t team);
PGAS_API void PGAS_NAME(shmem_set_lock)(long* lock);
PGAS_API int PGAS_NAME(shmem_test_lock)(long* lock);
PGAS_API void PGAS_NAME(shmem_clear_lock)(long* lock);

/* ---- Deprecated, and still part of the standard ---- */

PGAS_API void PGAS_NAME(start_pes)(int npes);
PGAS_API int PGAS_NAME(_my_pe)(void);
PGAS_API int PGAS_NAME(_num_pes)(void);
PGAS_API void* PGAS_NAME(shmalloc)(size_t size);
PGAS_API void* PGAS_NAME(shmemalign)(size_t alignment, size_t size);
PGAS_API void* PGAS_NAME(shrealloc)(void* ptr, size_t size);
PGAS_API void PGAS_NAME(shfree)(void* ptr);
PGAS_API void PGAS_NAME(shmem_barrier)(int PE_start, int logPE_stride, int PE_size, long* pSync);
PGAS_API void PGAS_NAME(shmem_sync)(int PE_start, int logPE_stride, int PE_size, long* pSync);

/* ---- The typed and sized calls, whose signatures are in calls.h ---- */

#define PGAS_DECLARE(name, op, T, Result, parameters, arguments) \
  PGAS_API Result PGAS_NAME(shmem##name) parameters;
#define PGAS_DECLARE_WITH_CTX(name, op, T, Result, parameters, arguments) \
  PGAS_DECLARE(name, op, T, Result, parameters, arguments)                \
  PGAS_API Result PGAS_NAME(shmem_ctx##name)(shmem_ctx_t ctx, PGAS_UNWRAP parameters);

PGAS_RMA_CALLS(PGAS_DECLARE_WITH_CTX)
PGAS_ATOMIC_CALLS(PGAS_DECLARE_WITH_CTX)
PGAS_OLD_ATOMIC_CALLS(PGAS_DECLARE)
PGAS_WAIT_CALLS(PGAS_DECLARE)
PGAS_MOVEMENT_CALLS(PGAS_DECLARE)
PGAS_REDUCE_CALLS(PGAS_DECLARE)

#undef PGAS_DECLARE
#undef PGAS_DECLARE_WITH_CTX

#ifdef __cplusplus
}
#endif
