#include "core/atomic.hpp"

#include <algorithm>

namespace pgas {

template <class Word>
Word apply_rare(AtomicOp op, std::atomic_ref<Word> word, Word operand) noexcept {
  using Signed = std::make_signed_t<Word>;
  using Floating = std::conditional_t<sizeof(Word) >= sizeof(float), FloatingOf<Word>, Word>;
  const auto as = [&]<class Number>(Number /*type*/, auto combine) {
    return change_as<Number>(
        word, [&](Number old) { return combine(old, std::bit_cast<Number>(operand)); });
  };
  const auto least = [](auto old, auto other) { return std::min(old, other); };
  const auto greatest = [](auto old, auto other) { return std::max(old, other); };
  const auto quotient = [](auto old, auto divisor) { return old / divisor; };

  switch (op) {
    case AtomicOp::kMultiply:
      return as(Word{}, [](uint64_t old, uint64_t factor) { return old * factor; });
    case AtomicOp::kMultiplyFloating:
      return as(Floating{}, [](auto old, auto factor) { return old * factor; });
    case AtomicOp::kDivideSigned:
      // The CPU would trap on dividing the lowest number by -1.
      if (operand == static_cast<Word>(-1)) return apply_rare(AtomicOp::kMultiply, word, operand);
      return as(Signed{}, quotient);
    case AtomicOp::kDivideUnsigned:
      return as(Word{}, quotient);
    case AtomicOp::kDivideFloating:
      return as(Floating{}, quotient);
    case AtomicOp::kMinSigned:
      return as(Signed{}, least);
    case AtomicOp::kMinUnsigned:
      return as(Word{}, least);
    case AtomicOp::kMinFloating:
      return as(Floating{}, least);
    case AtomicOp::kMaxSigned:
      return as(Signed{}, greatest);
    case AtomicOp::kMaxUnsigned:
      return as(Word{}, greatest);
    case AtomicOp::kMaxFloating:
      return as(Floating{}, greatest);
    default:
      __builtin_unreachable();
  }
}

template uint32_t apply_rare(AtomicOp, std::atomic_ref<uint32_t>, uint32_t) noexcept;
template uint64_t apply_rare(AtomicOp, std::atomic_ref<uint64_t>, uint64_t) noexcept;

void Atomic::apply_to_narrow(AtomicOp op, size_t bytes, uint64_t operand, void* target) noexcept {
  if (bytes == 1) {
    apply(op, target, static_cast<uint8_t>(operand));
  } else {
    apply(op, target, static_cast<uint16_t>(operand));
  }
}

}  // namespace pgas
