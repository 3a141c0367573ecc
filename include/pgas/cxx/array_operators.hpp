// Combines an array's elements with operands, by a built-in operator or by the program's function.
#pragma once

#include <shmemx.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "array_state.hpp"
#include "by_owner.hpp"
#include "calls.hpp"
#include "element.hpp"

namespace pgas::detail {

// std::vector<bool> has no array of elements, so an array<bool> is kept as bytes.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, unsigned char, T>;

// Loads, stores and updates an element for a[i].
template <class T>
class ArrayAccess {
 public:
  using Value = std::remove_const_t<T>;
  using State = ArrayState<Stored<Value>>;

  ArrayAccess(State& state, size_t index) noexcept : state_(state), index_(index) {}

  Stored<Value> load() const noexcept { return state_.load(index_); }
  void store(const Value& value) const noexcept { state_.store(index_, value); }

  template <int Op, class Operand>
  void update(Operand operand) const noexcept {
    static_assert(
        update_type<Value>() != 0,
        "pgas: only integers, float and double can be updated in place. For another type, "
        "give scatter() a function");
    static_assert(std::is_integral_v<Value> || Op < SHMEMX_AND,
                  "pgas: the bitwise updates need an integer");
    static_assert(!std::is_same_v<Value, bool> || Op >= SHMEMX_MIN,
                  "pgas: a bool can be updated only with &=, |=, ^=, min and max");
    static_assert(!std::is_integral_v<Value> || !std::is_floating_point_v<Operand>,
                  "pgas: an update of an integer needs an integer operand, as a fraction would be "
                  "lost before the operation");
    const auto converted = static_cast<Value>(operand);
    // The other operators give the same result whether the operand or the result wraps around.
    if constexpr (std::is_integral_v<Value> && Op >= SHMEMX_DIVIDE && Op <= SHMEMX_MAX) {
      if (std::cmp_not_equal(+operand, +converted)) {
        refuse("gets the operand " + std::to_string(+operand) + ", which does not fit its type");
      }
      if (Op == SHMEMX_DIVIDE && converted == 0) refuse("is divided by 0");
    }
    if constexpr (Op != kSubtract) {
      state_.update(Op, index_, converted);
    } else if constexpr (std::is_integral_v<Value>) {
      state_.update(SHMEMX_ADD, index_, static_cast<Value>(0 - static_cast<uint64_t>(converted)));
    } else {
      state_.update(SHMEMX_ADD, index_, -converted);
    }
  }

 private:
  [[noreturn, gnu::cold]] void refuse(const std::string& complaint) const noexcept {
    fail("pgas::array::update", "element " + std::to_string(index_) + " " + complaint);
  }

  State& state_;
  size_t index_;
};

template <class Operator, const auto& Object>
inline constexpr bool kIsTypeOf = std::is_same_v<Operator, std::remove_cvref_t<decltype(Object)>>;

// The operator of shmemx_scatter_update() that does to a T what `Operator` does, or 0.
template <class T, class Operator>
constexpr int update_op() noexcept {
  if (update_type<T>() == 0) return 0;
  if (kIsTypeOf<Operator, std::ranges::min>) return SHMEMX_MIN;
  if (kIsTypeOf<Operator, std::ranges::max>) return SHMEMX_MAX;
  if (std::is_integral_v<T> && kIsA<Operator, std::bit_and>) return SHMEMX_AND;
  if (std::is_integral_v<T> && kIsA<Operator, std::bit_or>) return SHMEMX_OR;
  if (std::is_integral_v<T> && kIsA<Operator, std::bit_xor>) return SHMEMX_XOR;
  if (std::is_same_v<T, bool>) return 0;
  if (kIsA<Operator, std::plus>) return SHMEMX_ADD;
  if (kIsA<Operator, std::minus>) return kSubtract;
  if (kIsA<Operator, std::multiplies>) return SHMEMX_MULTIPLY;
  return kIsA<Operator, std::divides> ? SHMEMX_DIVIDE : 0;
}

// Runs the program's function where the elements are.
template <class T, class Function>
class ScatterAtOwners {
 public:
  using State = ArrayState<Stored<T>>;

  explicit ScatterAtOwners(State& state) noexcept : state_(state) {}

  void add(size_t index, const T& operand) {
    const auto [rank, offset] = state_.layout().locate(index);
    Group& group = groups_[rank];
    group.first.push_back(offset);
    group.second.push_back(operand);
  }

  // It waits for the owners, as this thread's next operation may reach an element directly.
  void finish(const Function& function) {
    state_.complete_operations();
    std::vector<future<>> replies;
    for (auto& [rank, group] : groups_) {
      replies.push_back(rpc(state_.pe_of(rank), &apply, StateOf<State>{state_}, function, group));
    }
    for (future<>& reply : replies) reply.get();
  }

 private:
  using Group = std::pair<std::vector<size_t>, std::vector<Stored<T>>>;

  static void apply(State& state, Function function, const Group& group) {
    const std::span part = state.own_part();
    for (size_t each = 0; each < group.first.size(); ++each) {
      const auto combined = [&](const Stored<T>& old) -> Stored<T> {
        return static_cast<T>(function(static_cast<T>(old), static_cast<T>(group.second[each])));
      };
      Stored<T>& element = part[group.first[each]];
      // Functions run one at a time, but += and its kin may reach a number at any moment.
      if constexpr (update_type<T>() != 0) {
        const std::atomic_ref word(element);
        for (Stored<T> old = word; !word.compare_exchange_weak(old, combined(old));) {
        }
      } else {
        element = combined(element);
      }
    }
  }

  State& state_;
  ByOwner<Group> groups_;
};

}  // namespace pgas::detail
