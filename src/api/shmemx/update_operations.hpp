// The types and operators of shmemx_scatter_update(), as the library's atomic operations.
#pragma once

#include <shmemx.h>

#include <algorithm>
#include <array>
#include <span>

#include "core/atomic.hpp"
#include "core/error.hpp"

namespace pgas::api {

// The result has no operand.
inline Atomic operation_of(int type, int op) {
  using enum AtomicOp;
  enum Kind : uint8_t { kSigned, kUnsigned, kFloating };
  struct Type {
    uint8_t bytes;
    Kind kind;
  };
  // Both tables are in the order of their constants, which start at 1.
  static constexpr auto kTypes = std::to_array<Type>({{4, kSigned},
                                                      {8, kSigned},
                                                      {4, kFloating},
                                                      {8, kFloating},
                                                      {4, kUnsigned},
                                                      {8, kUnsigned},
                                                      {1, kSigned},
                                                      {1, kUnsigned},
                                                      {2, kSigned},
                                                      {2, kUnsigned}});
  static constexpr auto kByKind = std::to_array<std::array<AtomicOp, 3>>({
      {kAdd, kAdd, kAddFloating},
      {kMultiply, kMultiply, kMultiplyFloating},
      {kDivideSigned, kDivideUnsigned, kDivideFloating},
      {kMinSigned, kMinUnsigned, kMinFloating},
      {kMaxSigned, kMaxUnsigned, kMaxFloating},
      {kAnd, kAnd},
      {kOr, kOr},
      {kXor, kXor},
  });
  static_assert(kTypes.size() == SHMEMX_UINT16 && kByKind.size() == SHMEMX_XOR);

  if (type < SHMEMX_INT32 || type > SHMEMX_UINT16) {
    throw Error("type {} is not one of the SHMEMX_ types, such as SHMEMX_INT64", type);
  }
  if (op < SHMEMX_ADD || op > SHMEMX_XOR) {
    throw Error("op {} is not one of the SHMEMX_ operators, such as SHMEMX_ADD", op);
  }
  const Type& element = kTypes[static_cast<size_t>(type - 1)];
  if (element.kind == kFloating && op >= SHMEMX_AND) {
    throw Error("SHMEMX_AND, SHMEMX_OR and SHMEMX_XOR need an integer type");
  }
  return {kByKind[static_cast<size_t>(op - 1)][element.kind], element.bytes, false, 0, 0};
}

// Otherwise the target would crash, far from the cause.
inline void refuse_division_by_zero(const Atomic& operation, std::span<const std::byte> operands) {
  if (operation.op != AtomicOp::kDivideSigned && operation.op != AtomicOp::kDivideUnsigned) return;
  for (size_t start = 0; start < operands.size(); start += operation.bytes) {
    if (std::ranges::count(operands.subspan(start, operation.bytes), std::byte{}) ==
        operation.bytes) {
      throw Error("source[{}] is 0, by which an integer cannot be divided",
                  start / operation.bytes);
    }
  }
}

}  // namespace pgas::api
