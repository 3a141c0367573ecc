/* Transfers with a request, by strides or by indices. Include <shmemx.h>, not this file. */
#ifndef PGAS_SHMEMX_TRANSFERS_H
#define PGAS_SHMEMX_TRANSFERS_H

#include "../am.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * @defgroup shmemx_put_nb shmemx_put_nb
 * @ingroup extensions
 * @brief Starts a put or a get that can be waited for by itself.
 *
 * These calls copy bytes as shmem_putmem_nbi() and shmem_getmem_nbi() do, but give a request for
 * that one transfer. A handler may make them.
 *
 * @param dest Where the bytes go. For a put it is a symmetric or portable address, and for a get
 *   any memory of the caller.
 * @param source The bytes to copy. For a get it is a symmetric or portable address, and for a put
 *   any memory of the caller.
 * @param bytes The number of bytes, which may be 0.
 * @param pe The number of the target PE in the job.
 * @param request Receives the request. It is null if the transfer is over at once, as every
 *   transfer within a node is.
 *
 * @completion When the request completes, a get's data has arrived, and a put's data is visible at
 * its target. Leave the local buffer alone until then. shmem_quiet() and the calls that imply it
 * also complete the transfer, but the request still needs its wait, test or callback.
 *
 * @errors The job ends with a message if `pe` is out of range, if the remote bytes cannot be
 * reached, if the local pointer is null or portable, or if `request` is null.
 *
 * @sample
 * @code{.c}
 * static const char greeting[] = "hello";
 * char copy[sizeof greeting];
 * pgas_request request;
 * shmemx_get_nb(copy, greeting, sizeof copy, 0, &request);
 * pgas_wait(&request, NULL);
 * assert(copy[4] == 'o');
 * @endcode
 *
 * @see pgas_wait(), pgas_on_complete(), shmemx_put_strided()
 * @{
 */
/** Starts to copy bytes to a PE. */
PGAS_API void shmemx_put_nb(void* dest, const void* source, size_t bytes, int pe,
                            pgas_request* request);
/** Starts to copy bytes from a PE. */
PGAS_API void shmemx_get_nb(void* dest, const void* source, size_t bytes, int pe,
                            pgas_request* request);
/** @} */

/**
 * @defgroup shmemx_put_strided shmemx_put_strided
 * @ingroup extensions
 * @brief Copies a section of a multidimensional array to or from another PE.
 *
 * Each dimension has a count, and a stride on either side. Dimensions may come in any order, and
 * those that adjoin in memory are joined for you. The elements of the destination may overlap
 * neither each other nor those of the source. A handler may make these calls.
 *
 * @param dest The element of the destination whose indices are all 0. For a put it is a symmetric
 *   or portable address.
 * @param source The element of the source whose indices are all 0. For a get it is a symmetric or
 *   portable address.
 * @param element_bytes The size of one element.
 * @param dimensions The array of dimensions.
 * @param dimension_count Its length, up to SHMEMX_MAX_DIMENSIONS. With 0, one element is copied.
 * @param pe The number of the target PE in the job.
 * @param request_or_null Receives a request for pgas_wait(), or is null if the caller wants none.
 *
 * @completion With a request, the calls complete as shmemx_put_nb() and shmemx_get_nb() do. Without
 * one, they return as shmem_putmem() and shmem_getmem() do.
 *
 * @errors The job ends with a message if `pe` or `dimension_count` is out of range, if the remote
 * elements cannot be reached, or if a local pointer is null.
 *
 * @sample
 * @code{.c}
 * static const double tile[2][3] = {{1, 2, 3}, {4, 5, 6}};
 * double column[2];
 * const size_t bytes = sizeof(double);
 * const shmemx_dimension rows = {
 *     .count = 2, .dest_stride = bytes, .source_stride = 3 * bytes};
 * shmemx_get_strided(column, &tile[0][1], bytes, &rows, 1, 0, NULL);
 * assert(column[0] == 2 && column[1] == 5);
 * @endcode
 *
 * @see shmem_iput(), shmemx_gather(), pgas_wait()
 * @{
 */
/** One dimension of an array section. */
typedef struct {
  /** The number of elements along the dimension. */
  size_t count;
  /** The distance in bytes from one element of the destination to the next. It may be negative. */
  ptrdiff_t dest_stride;
  /** The distance in bytes from one element of the source to the next. It may be negative or 0. */
  ptrdiff_t source_stride;
} shmemx_dimension;
/** The limit of a strided copy. */
enum {
  /** The most dimensions that a section may have. */
  SHMEMX_MAX_DIMENSIONS = 32
};
/** Copies a section to a PE. */
PGAS_API void shmemx_put_strided(void* dest, const void* source, size_t element_bytes,
                                 const shmemx_dimension* dimensions, int dimension_count, int pe,
                                 pgas_request* request_or_null);
/** Copies a section from a PE. */
PGAS_API void shmemx_get_strided(void* dest, const void* source, size_t element_bytes,
                                 const shmemx_dimension* dimensions, int dimension_count, int pe,
                                 pgas_request* request_or_null);
/** @} */

/**
 * @defgroup shmemx_gather shmemx_gather
 * @ingroup extensions
 * @brief Reads, writes or adds to the elements of a remote array that a list of indices names.
 *
 * The local elements lie side by side, and may not overlap the remote array. Between nodes many
 * elements share each message. A handler may make these calls.
 *
 * If an index is repeated, the result of shmemx_scatter() is undefined. shmemx_scatter_add() allows
 * repeats. Each of its additions is atomic, also with the standard atomics on that element, and
 * their order is not defined.
 *
 * @param dest For a gather, the local elements. For a scatter, the symmetric or portable address of
 *   the array.
 * @param source For a gather, the symmetric or portable address of the array. For a scatter, the
 *   local elements.
 * @param indices The positions in the array, counted in elements. The list may be changed as soon
 *   as the call returns.
 * @param count The number of indices, which may be 0.
 * @param element_bytes The size of one element.
 * @param type SHMEMX_INT32, SHMEMX_INT64, SHMEMX_FLOAT or SHMEMX_DOUBLE.
 * @param pe The number of the target PE in the job.
 * @param request_or_null Receives a request for pgas_wait(), or is null if the caller wants none.
 *
 * @completion With a request, the calls complete as shmemx_get_nb() and shmemx_put_nb() do. Without
 * one, they return as shmem_getmem() and shmem_putmem() do.
 *
 * @errors The job ends with a message if `pe` or `type` is out of range, if an index leads outside
 * the memory that other PEs can reach, if a local pointer is null, or if the array of
 * shmemx_scatter_add() is not aligned to its elements.
 *
 * @sample
 * @code{.c}
 * static int64_t histogram[8];
 * const size_t bins[3] = {5, 2, 5};
 * const int64_t ones[3] = {1, 1, 1};
 * shmemx_scatter_add(histogram, ones, bins, 3, SHMEMX_INT64, 0, NULL);
 * shmem_barrier_all();
 * if (shmem_my_pe() == 0) assert(histogram[5] == 2 * shmem_n_pes());
 * @endcode
 *
 * @see shmemx_scatter_update(), shmemx_put_strided(), shmem_atomic_add(), pgas_wait()
 * @{
 */
/** The types of elements. shmemx_scatter_add() takes the first four, and shmemx_scatter_update()
 * all. */
enum {
  /** An `int32_t`, which wraps around. For an addition it may also be unsigned. */
  SHMEMX_INT32 = 1,
  /** An `int64_t`, which wraps around. For an addition it may also be unsigned. */
  SHMEMX_INT64,
  /** A `float`. */
  SHMEMX_FLOAT,
  /** A `double`. */
  SHMEMX_DOUBLE,
  /** A `uint32_t`. */
  SHMEMX_UINT32,
  /** A `uint64_t`. */
  SHMEMX_UINT64,
  /** An `int8_t`. */
  SHMEMX_INT8,
  /** A `uint8_t`. */
  SHMEMX_UINT8,
  /** An `int16_t`. */
  SHMEMX_INT16,
  /** A `uint16_t`. */
  SHMEMX_UINT16
};
/** Sets the local `dest[i]` to the remote `source[indices[i]]`. */
PGAS_API void shmemx_gather(void* dest, const void* source, const size_t* indices, size_t count,
                            size_t element_bytes, int pe, pgas_request* request_or_null);
/** Sets the remote `dest[indices[i]]` to the local `source[i]`. */
PGAS_API void shmemx_scatter(void* dest, const void* source, const size_t* indices, size_t count,
                             size_t element_bytes, int pe, pgas_request* request_or_null);
/** Adds the local `source[i]` to the remote `dest[indices[i]]`. */
PGAS_API void shmemx_scatter_add(void* dest, const void* source, const size_t* indices,
                                 size_t count, int type, int pe, pgas_request* request_or_null);
/** @} */

/**
 * @defgroup shmemx_scatter_update shmemx_scatter_update
 * @ingroup extensions
 * @brief Has the CPUs of the target's node update the elements that a list of indices names.
 *
 * The call sets the remote `dest[indices[i]]` to `dest[indices[i]] op source[i]`, for each `i` in
 * turn. Indices may repeat. One thread's updates of an element take effect in the order of the list
 * and of the calls, with no fence. The target's program takes no part. A handler may make the call,
 * and the call runs neither handlers nor the yield hook.
 *
 * A CPU executes each update, whatever `PGAS_ATOMICS` says. So updates are always packed between
 * nodes, and are atomic with each other and with the CPU's own atomic instructions. They are atomic
 * with the standard atomics only where shmemx_cpu_atomics() returns 1.
 *
 * @param dest The symmetric or portable address of the array.
 * @param source The operands, which lie side by side in any memory of the caller.
 * @param indices The positions in the array, counted in elements.
 * @param count The number of indices and of operands, which may be 0.
 * @param type The type of the elements and the operands. The entry of shmemx_gather() lists the
 *   types, from SHMEMX_INT32 to SHMEMX_UINT16.
 * @param op An operator from SHMEMX_ADD to SHMEMX_XOR. Integers wrap around.
 * @param pe The number of the target PE in the job.
 * @param request_or_null Receives a request for pgas_wait(), or is null if the caller wants none.
 *
 * @completion As for shmemx_scatter_add(). Without a request, the call waits only for room, and the
 * updates are complete after shmem_quiet().
 *
 * @errors The job ends with a message in the cases of shmemx_scatter_add(), if `op` is out of range
 * or needs an integer type, or if an integer is to be divided by 0.
 *
 * @sample
 * @code{.c}
 * static double highest[2];
 * const size_t places[3] = {1, 0, 1};
 * const double scores[3] = {2.5, 1, 0.5};
 * shmemx_scatter_update(highest, scores, places, 3, SHMEMX_DOUBLE,
 *                       SHMEMX_MAX, 0, NULL);
 * shmem_barrier_all();
 * if (shmem_my_pe() == 0) assert(highest[1] == 2.5);
 * @endcode
 *
 * @see shmemx_scatter_add(), shmemx_cpu_atomics(), shmem_quiet()
 * @{
 */
/** The operators of shmemx_scatter_update(). */
enum {
  /** Adds the operand. */
  SHMEMX_ADD = 1,
  /** Multiplies by the operand. */
  SHMEMX_MULTIPLY,
  /** Divides by the operand. */
  SHMEMX_DIVIDE,
  /** Takes the operand if it is less than the element. */
  SHMEMX_MIN,
  /** Takes the operand if it is greater than the element. */
  SHMEMX_MAX,
  /** Clears the bits that are not set in the operand, which is an integer. */
  SHMEMX_AND,
  /** Sets the bits that are set in the operand, which is an integer. */
  SHMEMX_OR,
  /** Flips the bits that are set in the operand, which is an integer. */
  SHMEMX_XOR
};
/** Combines the remote `dest[indices[i]]` with the local `source[i]`. */
PGAS_API void shmemx_scatter_update(void* dest, const void* source, const size_t* indices,
                                    size_t count, int type, int op, int pe,
                                    pgas_request* request_or_null);
/** @} */

#ifdef __cplusplus
}
#endif

#endif
