// The type tables of the standard, written apart from the library's so that a row missing there
// fails to compile here. Each expands to X(name, type, ...) for every row.
#pragma once

#include <cstddef>
#include <cstdint>

#include "support/values.h"

// clang-format off
#define INT_LONG_TYPES(X, ...) \
  X(int, int, __VA_ARGS__); X(long, long, __VA_ARGS__); X(longlong, long long, __VA_ARGS__)
#define SHORT_TYPES(X, ...) X(short, short, __VA_ARGS__); X(ushort, unsigned short, __VA_ARGS__)
#define FLOAT_DOUBLE_TYPES(X, ...) X(float, float, __VA_ARGS__); X(double, double, __VA_ARGS__)
#define NARROW_EXACT_TYPES(X, ...) \
  X(int8, int8_t, __VA_ARGS__); X(int16, int16_t, __VA_ARGS__); \
  X(uint8, uint8_t, __VA_ARGS__); X(uint16, uint16_t, __VA_ARGS__)
#define COMPLEX_TYPES(X, ...) \
  X(complexf, ComplexFloat, __VA_ARGS__); X(complexd, ComplexDouble, __VA_ARGS__)

#define BITWISE_AMO_TYPES(X, ...) \
  X(uint, unsigned int, __VA_ARGS__); X(ulong, unsigned long, __VA_ARGS__); \
  X(ulonglong, unsigned long long, __VA_ARGS__); \
  X(int32, int32_t, __VA_ARGS__); X(int64, int64_t, __VA_ARGS__); \
  X(uint32, uint32_t, __VA_ARGS__); X(uint64, uint64_t, __VA_ARGS__)
#define AMO_TYPES(X, ...) \
  INT_LONG_TYPES(X, __VA_ARGS__); BITWISE_AMO_TYPES(X, __VA_ARGS__); \
  X(size, size_t, __VA_ARGS__); X(ptrdiff, ptrdiff_t, __VA_ARGS__)
#define EXTENDED_AMO_TYPES(X, ...) AMO_TYPES(X, __VA_ARGS__); FLOAT_DOUBLE_TYPES(X, __VA_ARGS__)
#define WAIT_TYPES(X, ...) AMO_TYPES(X, __VA_ARGS__); SHORT_TYPES(X, __VA_ARGS__)
#define RMA_TYPES(X, ...) \
  EXTENDED_AMO_TYPES(X, __VA_ARGS__); SHORT_TYPES(X, __VA_ARGS__); \
  NARROW_EXACT_TYPES(X, __VA_ARGS__); X(longdouble, long double, __VA_ARGS__); \
  X(char, char, __VA_ARGS__); X(schar, signed char, __VA_ARGS__); \
  X(uchar, unsigned char, __VA_ARGS__)
#define ARITHMETIC_TYPES(X, ...) RMA_TYPES(X, __VA_ARGS__); COMPLEX_TYPES(X, __VA_ARGS__)
#define BITWISE_REDUCE_TYPES(X, ...) \
  BITWISE_AMO_TYPES(X, __VA_ARGS__); NARROW_EXACT_TYPES(X, __VA_ARGS__); \
  X(uchar, unsigned char, __VA_ARGS__); X(ushort, unsigned short, __VA_ARGS__); \
  X(size, size_t, __VA_ARGS__)

// The deprecated calls.
#define OLD_INTEGER_TYPES(X, ...) X(short, short, __VA_ARGS__); INT_LONG_TYPES(X, __VA_ARGS__)
#define OLD_ORDERED_TYPES(X, ...) \
  OLD_INTEGER_TYPES(X, __VA_ARGS__); FLOAT_DOUBLE_TYPES(X, __VA_ARGS__); \
  X(longdouble, long double, __VA_ARGS__)
#define OLD_ARITHMETIC_TYPES(X, ...) \
  OLD_ORDERED_TYPES(X, __VA_ARGS__); COMPLEX_TYPES(X, __VA_ARGS__)

// The untyped calls, each with some type of the right size.
#define SIZES(X, ...) \
  X(8, uint8_t, __VA_ARGS__); X(16, uint16_t, __VA_ARGS__); X(32, uint32_t, __VA_ARGS__); \
  X(64, uint64_t, __VA_ARGS__); X(128, ComplexDouble, __VA_ARGS__)
#define SIZES_AND_MEM(X, ...) SIZES(X, __VA_ARGS__); X(mem, uint8_t, __VA_ARGS__)
// clang-format on
