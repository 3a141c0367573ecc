#include "caf/collectives.hpp"

#include <functional>

#include "caf/buffer.hpp"
#include "caf/numbers.hpp"

namespace pgas::caf {
namespace {

using Category = Type::Category;

const Type& type_of(void* user) noexcept { return *static_cast<const Type*>(user); }

// A complex number is summed as two reals.
template <class T, class Combine>
void combine_numbers(void* left, const void* right, size_t count, void* type) {
  auto* __restrict result = static_cast<T*>(left);
  const auto* __restrict operand = static_cast<const T*>(right);
  const size_t numbers = count * type_of(type).bytes / sizeof(T);
  for (size_t i = 0; i < numbers; ++i) result[i] = static_cast<T>(Combine()(result[i], operand[i]));
}

// As MIN and MAX in gfortran, these prefer a number to a NaN.
template <class Better>
struct Choose {
  template <class T>
  T operator()(T one, T other) const noexcept {
    return Better()(other, one) || one != one ? other : one;  // NOLINT(misc-redundant-expression)
  }
};

template <class Letter, class Better>
void choose_strings(void* left, const void* right, size_t count, void* type) {
  const size_t length = type_of(type).bytes / sizeof(Letter);
  auto* best = static_cast<Letter*>(left);
  const auto* other = static_cast<const Letter*>(right);
  for (size_t i = 0; i < count; ++i, best += length, other += length) {
    const auto [in_other, in_best] = std::mismatch(other, other + length, best);
    if (in_best != best + length && Better()(*in_other, *in_best)) std::copy_n(other, length, best);
  }
}

template <class Combine>
constexpr auto kNumberOperator =
    []<class T>(T) -> shmemx_operator { return combine_numbers<T, Combine>; };

// Unsigned sums wrap around where signed ones would be undefined.
shmemx_operator sum_operator(const Type& type) {
  const bool whole = type.category == Category::kInteger || type.category == Category::kUnsigned;
  return whole ? with_unsigned(type.kind, kNumberOperator<std::plus<>>)
               : with_real(type.kind, kNumberOperator<std::plus<>>);
}

template <class Better>
shmemx_operator extreme_operator(const Type& type) {
  switch (type.category) {
    case Category::kCharacter:
      return type.kind == 4 ? choose_strings<uint32_t, Better> : choose_strings<uint8_t, Better>;
    case Category::kInteger:
      return with_integer(type.kind, kNumberOperator<Choose<Better>>);
    case Category::kUnsigned:
      return with_unsigned(type.kind, kNumberOperator<Choose<Better>>);
    default:
      return with_real(type.kind, kNumberOperator<Choose<Better>>);
  }
}

// The elements of a section in one piece: in place if allowed and possible, or else in a copy.
class Packed {
 public:
  Packed(const Section& section, bool in_place)
      : section_(section),
        in_place_(in_place && section.is_contiguous()),
        copy_(in_place_ ? 0 : section.bytes()),
        bytes_(in_place_ ? section.origin.pointer : copy_.data(), section.bytes()) {
    if (is_a_copy()) copy_mapped(section.packed(bytes_.data(), section.type), section);
  }

  std::span<std::byte> bytes() const noexcept { return bytes_; }

  void write_back() const noexcept {
    if (is_a_copy()) copy_mapped(section_, section_.packed(bytes_.data(), section_.type));
  }

 private:
  bool is_a_copy() const noexcept { return !in_place_ && !bytes_.empty(); }

  const Section& section_;
  bool in_place_;
  Buffer copy_;
  std::span<std::byte> bytes_;
};

}  // namespace

void co_broadcast(const Team& team, const Section& data, int source_image) {
  if (!team.has_image(source_image)) Team::throw_no_such_image(source_image, team.size());
  const Proposal proposal{Collective::kBroadcast, data.bytes(), source_image};
  const bool is_source = source_image == team.this_image();
  const bool small = proposal.bytes <= agreement_capacity(team);
  const Packed packed(data, /*in_place=*/!small);
  if (small) {
    if (!is_source) std::ranges::fill(packed.bytes(), std::byte{});
    agree(team, proposal, packed.bytes(), kMerge).check();
  } else {
    agree(team, proposal).check();
    shmemx_broadcast(team.handle(), packed.bytes().data(), proposal.bytes, source_image - 1);
  }
  if (!is_source) packed.write_back();
}

void co_reduce(const Team& team, Collective statement, const Section& data, const Operator& op,
               int result_image) {
  if (result_image != 0 && !team.has_image(result_image)) {
    Team::throw_no_such_image(result_image, team.size());
  }
  const Proposal proposal{statement, data.bytes(), result_image};
  const bool gets_result = result_image == 0 || result_image == team.this_image();
  const Packed packed(data, gets_result);
  if (proposal.bytes <= agreement_capacity(team)) {
    agree(team, proposal, packed.bytes(), op).check();
  } else {
    agree(team, proposal).check();
    std::byte* values = packed.bytes().data();
    shmemx_reduce(team.handle(), values, values, data.size(), op.element_bytes, op.apply, op.user);
  }
  if (gets_result) packed.write_back();
}

Operator intrinsic_operator(Collective statement, const Type& type) {
  const shmemx_operator apply = statement == Collective::kSum ? sum_operator(type)
                                : statement == Collective::kMin
                                    ? extreme_operator<std::less<>>(type)
                                    : extreme_operator<std::greater<>>(type);
  return {apply, const_cast<Type*>(&type), type.bytes};
}

}  // namespace pgas::caf
