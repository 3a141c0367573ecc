/* The generic names as C++ overloads. Not an interface: include <shmem.h>. */
#ifndef PGAS_DETAIL_OVERLOADS_H
#define PGAS_DETAIL_OVERLOADS_H

/* Programs often include <shmem.h> inside extern "C". */
extern "C++" {

/* Templates, so that one may have the signature of the deprecated function shmem_wait_until. */
#define PGAS_OVERLOAD(name, op, T, Result, parameters, arguments) \
  template <int = 0>                                              \
  inline Result shmem##op parameters {                            \
    return shmem##name arguments;                                 \
  }
#define PGAS_OVERLOAD_WITH_CTX(name, op, T, Result, parameters, arguments)            \
  PGAS_OVERLOAD(name, op, T, Result, parameters, arguments)                           \
  PGAS_OVERLOAD(_ctx##name, op, T, Result, (shmem_ctx_t ctx, PGAS_UNWRAP parameters), \
                (ctx, PGAS_UNWRAP arguments))

PGAS_DISTINCT_RMA_TYPES(PGAS_TYPED_RMA, PGAS_OVERLOAD_WITH_CTX)
PGAS_DISTINCT_AMO_TYPES(PGAS_STANDARD_AMO, PGAS_OVERLOAD_WITH_CTX)
PGAS_DISTINCT_EXTENDED_AMO_TYPES(PGAS_EXTENDED_AMO, PGAS_OVERLOAD_WITH_CTX)
PGAS_DISTINCT_BITWISE_AMO_TYPES(PGAS_BITWISE_AMO, PGAS_OVERLOAD_WITH_CTX)
PGAS_DISTINCT_AMO_TYPES(PGAS_OLD_STANDARD_AMO, PGAS_OVERLOAD)
PGAS_DISTINCT_EXTENDED_AMO_TYPES(PGAS_OLD_EXTENDED_AMO, PGAS_OVERLOAD)
PGAS_DISTINCT_WAIT_TYPES(PGAS_TYPED_WAIT, PGAS_OVERLOAD)
PGAS_DISTINCT_RMA_TYPES(PGAS_TYPED_MOVEMENT, PGAS_OVERLOAD)
PGAS_DISTINCT_BITWISE_REDUCE_TYPES(PGAS_BITWISE_REDUCE, PGAS_OVERLOAD)
PGAS_DISTINCT_RMA_TYPES(PGAS_ORDERED_REDUCE, PGAS_OVERLOAD)
PGAS_DISTINCT_ARITHMETIC_TYPES(PGAS_ARITHMETIC_REDUCE, PGAS_OVERLOAD)

#undef PGAS_OVERLOAD
#undef PGAS_OVERLOAD_WITH_CTX

inline int shmem_sync(shmem_team_t team) { return shmem_team_sync(team); }
inline void shmem_signal_add(shmem_ctx_t ctx, uint64_t* sig_addr, uint64_t signal, int pe) {
  shmem_ctx_signal_add(ctx, sig_addr, signal, pe);
}
inline void shmem_signal_set(shmem_ctx_t ctx, uint64_t* sig_addr, uint64_t signal, int pe) {
  shmem_ctx_signal_set(ctx, sig_addr, signal, pe);
}
}

#endif
