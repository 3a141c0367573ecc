/* The type tables of OpenSHMEM 1.6. Not an interface: include <shmem.h>.
 *
 * A table expands to X(A, name, type) for each row. Names start with an underscore so that a
 * program's own macros, such as `uint`, cannot rewrite them. A DISTINCT table leaves out the
 * typedefs that repeat one of its types, as _Generic and overloading require. */
#ifndef PGAS_DETAIL_TYPES_H
#define PGAS_DETAIL_TYPES_H

__extension__ typedef float _Complex pgas_complexf;
__extension__ typedef double _Complex pgas_complexd;

/* clang-format off */
#define PGAS_SIGNED_WORDS(X, A) X(A, _int, int) X(A, _long, long) X(A, _longlong, long long)
#define PGAS_UNSIGNED_WORDS(X, A) \
  X(A, _uint, unsigned int) X(A, _ulong, unsigned long) X(A, _ulonglong, unsigned long long)
#define PGAS_EXACT_SIGNED_WORDS(X, A) X(A, _int32, int32_t) X(A, _int64, int64_t)
#define PGAS_EXACT_UNSIGNED_WORDS(X, A) X(A, _uint32, uint32_t) X(A, _uint64, uint64_t)
#define PGAS_FLOATING_WORDS(X, A) X(A, _float, float) X(A, _double, double)
#define PGAS_COMPLEX_TYPES(X, A) X(A, _complexf, pgas_complexf) X(A, _complexd, pgas_complexd)
#define PGAS_WORD_TYPEDEFS(X, A) \
  PGAS_EXACT_SIGNED_WORDS(X, A) PGAS_EXACT_UNSIGNED_WORDS(X, A) \
  X(A, _size, size_t) X(A, _ptrdiff, ptrdiff_t)

/* Standard atomics, and the waits and tests on sets. */
#define PGAS_DISTINCT_AMO_TYPES(X, A) PGAS_SIGNED_WORDS(X, A) PGAS_UNSIGNED_WORDS(X, A)
#define PGAS_AMO_TYPES(X, A) PGAS_DISTINCT_AMO_TYPES(X, A) PGAS_WORD_TYPEDEFS(X, A)

#define PGAS_DISTINCT_EXTENDED_AMO_TYPES(X, A) \
  PGAS_DISTINCT_AMO_TYPES(X, A) PGAS_FLOATING_WORDS(X, A)
#define PGAS_EXTENDED_AMO_TYPES(X, A) \
  PGAS_DISTINCT_EXTENDED_AMO_TYPES(X, A) PGAS_WORD_TYPEDEFS(X, A)

#define PGAS_DISTINCT_BITWISE_AMO_TYPES(X, A) \
  PGAS_UNSIGNED_WORDS(X, A) PGAS_EXACT_SIGNED_WORDS(X, A)
#define PGAS_BITWISE_AMO_TYPES(X, A) \
  PGAS_DISTINCT_BITWISE_AMO_TYPES(X, A) PGAS_EXACT_UNSIGNED_WORDS(X, A)

/* Waits and tests. The standard has the short types for single variables only, but programs in
 * use pass them to the set forms too. */
#define PGAS_DISTINCT_WAIT_TYPES(X, A) \
  PGAS_DISTINCT_AMO_TYPES(X, A) X(A, _short, short) X(A, _ushort, unsigned short)
#define PGAS_WAIT_TYPES(X, A) PGAS_DISTINCT_WAIT_TYPES(X, A) PGAS_WORD_TYPEDEFS(X, A)

/* Transfers, collectives that move data, and max and min. */
#define PGAS_DISTINCT_RMA_TYPES(X, A) \
  PGAS_DISTINCT_WAIT_TYPES(X, A) PGAS_FLOATING_WORDS(X, A) X(A, _longdouble, long double) \
  X(A, _char, char) X(A, _schar, signed char) X(A, _uchar, unsigned char)
#define PGAS_RMA_TYPES(X, A) \
  PGAS_DISTINCT_RMA_TYPES(X, A) PGAS_WORD_TYPEDEFS(X, A) \
  X(A, _int8, int8_t) X(A, _int16, int16_t) X(A, _uint8, uint8_t) X(A, _uint16, uint16_t)

/* Sums, products and scans. */
#define PGAS_DISTINCT_ARITHMETIC_TYPES(X, A) PGAS_DISTINCT_RMA_TYPES(X, A) PGAS_COMPLEX_TYPES(X, A)
#define PGAS_ARITHMETIC_TYPES(X, A) PGAS_RMA_TYPES(X, A) PGAS_COMPLEX_TYPES(X, A)

#define PGAS_DISTINCT_BITWISE_REDUCE_TYPES(X, A) \
  PGAS_DISTINCT_BITWISE_AMO_TYPES(X, A) X(A, _uchar, unsigned char) X(A, _ushort, unsigned short) \
  X(A, _int8, int8_t) X(A, _int16, int16_t)
#define PGAS_BITWISE_REDUCE_TYPES(X, A) \
  PGAS_DISTINCT_BITWISE_REDUCE_TYPES(X, A) PGAS_EXACT_UNSIGNED_WORDS(X, A) \
  X(A, _uint8, uint8_t) X(A, _uint16, uint16_t) X(A, _size, size_t)

/* The deprecated calls. */
#define PGAS_OLD_INTEGER_TYPES(X, A) X(A, _short, short) PGAS_SIGNED_WORDS(X, A)
#define PGAS_OLD_ORDERED_TYPES(X, A) \
  PGAS_OLD_INTEGER_TYPES(X, A) PGAS_FLOATING_WORDS(X, A) X(A, _longdouble, long double)
#define PGAS_OLD_ARITHMETIC_TYPES(X, A) PGAS_OLD_ORDERED_TYPES(X, A) PGAS_COMPLEX_TYPES(X, A)

/* Untyped calls. The last column names an element of that size inside the library. */
#define PGAS_OLD_SIZES(X, A) X(A, 32, Bits32) X(A, 64, Bits64)
#define PGAS_SIZES(X, A) X(A, 8, Bits8) X(A, 16, Bits16) PGAS_OLD_SIZES(X, A) X(A, 128, Bits128)
/* clang-format on */

#endif
