// The C++ types of Fortran's numeric kinds.
#pragma once

#include <cfloat>
#include <cstdint>

#include "caf/error.hpp"

namespace pgas::caf {

#if LDBL_MANT_DIG == 113
using Quad = long double;
#else
using Quad = __float128;
#endif

// Each of these calls `visit` with a zero of the type that has the given kind.

template <class Visit>
decltype(auto) with_integer(int kind, Visit visit) {
  if (kind == 1) return visit(int8_t{});
  if (kind == 2) return visit(int16_t{});
  if (kind == 4) return visit(int32_t{});
  if (kind == 8) return visit(int64_t{});
  if (kind == 16) return visit(__int128_t{});
  throw Error("there are no integers of kind {}", kind);
}

template <class Visit>
decltype(auto) with_unsigned(int kind, Visit visit) {
  if (kind == 1) return visit(uint8_t{});
  if (kind == 2) return visit(uint16_t{});
  if (kind == 4) return visit(uint32_t{});
  if (kind == 8) return visit(uint64_t{});
  if (kind == 16) return visit(__uint128_t{});
  throw Error("there are no unsigned integers of kind {}", kind);
}

template <class Visit>
decltype(auto) with_real(int kind, Visit visit) {
  if (kind == 4) return visit(float{});
  if (kind == 8) return visit(double{});
  if (kind == 10) return visit(0.0L);
  if (kind == 16) return visit(Quad{});
  throw Error("there are no reals of kind {}", kind);
}

}  // namespace pgas::caf
