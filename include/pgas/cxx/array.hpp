#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "array_algorithms.hpp"
#include "array_operators.hpp"
#include "array_reads.hpp"
#include "array_state.hpp"
#include "container.hpp"
#include "distribution.hpp"
#include "element.hpp"
#include "future.hpp"
#include "team.hpp"

namespace pgas {
namespace detail {

template <class Range>
concept IndexRange =
    std::ranges::forward_range<Range> && std::integral<std::ranges::range_value_t<Range>>;

// Stands for the missing operator of a scatter.
struct Assign {};

}  // namespace detail

/// An array whose indices are spread over the members of a team.
///
/// Any member reaches any element, and the owner's program takes no part. Writes and updates wait
/// only for room, and are complete after quiesce(). One thread's operations on one element take
/// effect in order. An index that is out of range ends the job.
///
/// All members make and destroy the array together. It can be moved but not copied. As an argument
/// of map::update(), post() or rpc(), it arrives as a reference to the target's own array. Each
/// collective member waits as quiesce() does, both before and after its work.
///
/// @tparam T A trivially copyable type.
///
/// @code{.cpp}
/// pgas::array<double> bins(100);
/// bins[42] += 0.5;
/// pgas::quiesce();
/// assert(bins[42] == 0.5 * pgas::n_pes());
/// @endcode
/// @ingroup cxx
template <class T>
class array : public detail::Container<detail::ArrayState<detail::Stored<T>>> {
  static_assert(std::is_trivially_copyable_v<T>,
                "pgas: other PEs copy an array's elements as bytes, so their type must be "
                "trivially copyable. Keep other types in a pgas::map");

 public:
  /// The type of an element.
  using value_type = T;

  /// Makes an object that holds no array, and that can only be assigned to. It is not collective.
  array() = default;

  /// Makes `size` elements, each of which is `T()`. It is collective over `members`.
  /// @throws std::bad_alloc On all members, if any of them has no room.
  explicit array(size_t size, distribution spread = distribution::block(),
                 const team& members = team::world())
      : array::Container(std::in_place, detail::Layout(size, members.size(), spread), members) {}
  /// Makes an array that is distributed in blocks. It is collective over `members`.
  array(size_t size, const team& members) : array(size, distribution::block(), members) {}

  // ---- Where the elements are ----

  /// Returns the number of elements on all members together.
  size_t size() const noexcept { return layout().size(); }

  /// Returns the PE that holds an element.
  int owner(std::integral auto index) const noexcept {
    return this->state().pe_of(layout().locate(checked("pgas::array::owner", index)).rank);
  }

  /// Returns this PE's elements, in the order of their indices.
  ///
  /// Loads and stores through the span are not atomic with updates, and may pass those that this
  /// thread makes after the call.
  std::span<T> local() noexcept { return own_part(); }
  /// Returns this PE's elements, which can only be read.
  std::span<const T> local() const noexcept { return own_part(); }

  /// Returns the index in the whole array of `local()[offset]`.
  size_t global_index(size_t offset) const noexcept {
    const size_t rank = this->state().rank();
    if (offset >= this->state().own_size()) [[unlikely]] {
      detail::refuse_index("pgas::array::global_index", offset, this->state().own_size(),
                           "this PE's part");
    }
    return layout().index_at({rank, offset});
  }

  // ---- Single elements ----

  /// Returns a proxy for an element, which works only as a temporary, as that of a ptr does.
  ///
  /// Converting it to `T` reads the element, which between nodes takes a round trip. Assigning to
  /// it writes. For numbers it also has the updates `+=`, `-=`, `*=`, `/=`, `&=`, `|=`, `^=`, `++`,
  /// `--`, `min(x)` and `max(x)`, which return nothing. Updates are atomic with each other, but not
  /// with reads and writes.
  const detail::Element<T, detail::ArrayAccess<T>> operator[](
      std::convertible_to<size_t> auto&& index) noexcept {
    return element<T>(detail::plain(decltype(index)(index)));
  }
  /// Returns a proxy that can only read an element.
  const detail::Element<const T, detail::ArrayAccess<const T>> operator[](
      std::convertible_to<size_t> auto&& index) const noexcept {
    return element<const T>(detail::plain(decltype(index)(index)));
  }

  // ---- Many elements ----

  /// Returns a future of the elements with the given indices, in the same order.
  /// @param indices A range of integers, which may repeat. It is not needed after the call.
  template <detail::IndexRange Indices = std::initializer_list<size_t>>
  future<std::vector<T>> gather(Indices&& indices) const {
    const auto count = static_cast<size_t>(std::ranges::distance(indices));
    if constexpr (detail::kIsA<std::remove_cvref_t<Indices>, std::ranges::iota_view>) {
      return gather(count != 0 ? checked(kGather, *indices.begin()) : 0, count);
    } else {
      return detail::read_elements<T>(kGather, this->state(), count, [&](std::span<Stored> dest) {
        return this->state().start_gather(dest.data(), indices, [limit = size()](auto index) {
          return detail::checked_index(kGather, index, limit);
        });
      });
    }
  }

  /// Returns a future of `count` elements from index `first` on. They are copied in bulk, as are
  /// those of a `std::views::iota`.
  future<std::vector<T>> gather(size_t first, size_t count) const {
    check_range(kGather, first, count);
    return detail::read_elements<T>(kGather, this->state(), count, [&](std::span<Stored> dest) {
      return this->state().start_get(dest, first);
    });
  }

  /// Sets the element with each index to the value in the same position, or to
  /// `combine(element, value)`. If an index repeats, its values take effect in their order.
  ///
  /// @param indices A range of integers.
  /// @param values A range of the same length. Neither range is needed after the call.
  /// @param combine With `std::plus`, `minus`, `multiplies`, `divides`, `bit_and`, `bit_or` or
  ///   `bit_xor`, or with `std::ranges::min` or `max`, the call makes updates of numbers, and waits
  ///   only for room. Any other function must be one that can be sent. It runs at the owners, where
  ///   the functions of post() run, and the call waits for them. It is atomic with updates, and so
  ///   may be called more than once for a value.
  template <detail::IndexRange Indices = std::initializer_list<size_t>,
            std::ranges::forward_range Values = std::initializer_list<T>,
            class Operator = detail::Assign>
  void scatter(Indices&& indices, Values&& values, Operator combine = {}) {
    const detail::Statement statement(kScatter);
    const auto count = std::ranges::distance(indices);
    if (count != std::ranges::distance(values)) {
      detail::fail(kScatter, "there are " + std::to_string(count) + " indices, but " +
                                 std::to_string(std::ranges::distance(values)) + " values");
    }
    const auto for_each_pair = [&](auto visit) {
      auto value = std::ranges::begin(values);
      for (const auto index : indices)
        visit(checked(kScatter, index), static_cast<std::ranges::range_value_t<Values>>(*value++));
    };
    constexpr int kOp = detail::update_op<T, Operator>();
    if constexpr (kOp != 0) {
      for_each_pair([&](size_t index, auto value) {
        detail::ArrayAccess<T>(this->state(), index).template update<kOp>(value);
      });
    } else if constexpr (!std::is_same_v<Operator, detail::Assign>) {
      detail::ScatterAtOwners<T, Operator> scatter(this->state());
      for_each_pair([&](size_t index, auto value) { scatter.add(index, static_cast<T>(value)); });
      scatter.finish(combine);
    } else if constexpr (detail::kIsA<std::remove_cvref_t<Indices>, std::ranges::iota_view>) {
      if (count != 0) scatter(checked(kScatter, *indices.begin()), values);
    } else {
      for_each_pair(
          [&](size_t index, auto value) { this->state().store(index, static_cast<T>(value)); });
    }
  }

  /// Sets the elements from index `first` on to `values`. They are copied in bulk, as they are for
  /// a `std::views::iota` with no operator. The range is not needed after the call.
  template <std::integral Index, std::ranges::forward_range Values = std::initializer_list<T>>
  void scatter(Index first, Values&& values) {
    const detail::Statement statement(kScatter);
    if constexpr (std::convertible_to<Values&, std::span<const Stored>>) {
      const std::span<const Stored> source = values;
      check_range(kScatter, first, source.size());
      this->state().put(static_cast<size_t>(first), source);
    } else {
      std::vector<Stored> copy;
      for (auto&& value : values) copy.push_back(static_cast<T>(value));
      scatter(first, copy);
    }
  }

  // ---- Collective ----

  /// Waits until all members' operations on this array are over. It is collective.
  ///
  /// Unlike pgas::quiesce(), it needs only the array's team. It also waits for the remote calls
  /// that have the array as an argument.
  void quiesce() const noexcept { this->state().quiesce("pgas::array::quiesce"); }

  /// Sets every element to `value`. It is collective.
  void fill(const T& value) {
    const detail::QuiescentScope scope("pgas::array::fill", this->state());
    std::ranges::fill(local(), value);
  }

  /// Has each member call `function(element)` or `function(index, element)` for its own elements.
  /// It is collective. The function is not sent, so it may capture, and it may use containers.
  template <class Function>
  void for_each(Function function) {
    visit<T>(function);
  }
  /// Calls a function that can only read the elements. It is collective.
  template <class Function>
  void for_each(Function function) const {
    visit<const T>(function);
  }

  /// Replaces each element with `function(element)`. It is collective.
  template <class Function>
  void transform(Function function) {
    assign(function, *this);
  }
  /// Sets each element to `function(source[i])`. It is collective. The arrays must have the same
  /// size and team. If their distributions differ, the elements are gathered first.
  template <class U, class Function>
  void transform(const array<U>& source, Function function) {
    assign(function, source);
  }
  /// Sets each element to `function(left[i], right[i])`, under the same rules. It is collective.
  template <class U, class W, class Function>
  void transform(const array<U>& left, const array<W>& right, Function function) {
    assign(function, left, right);
  }

  /// Combines all elements in the order of their indices, and returns the result to all members.
  /// It is collective. An array with no elements gives `T()`.
  /// @param combine An associative function of two values, as for team::reduce().
  template <std::invocable<T, T> Operator = std::plus<>>
  [[nodiscard]] T reduce(Operator combine = {}) const {
    return combine_all<T>(combine).value_or(T());
  }
  /// Combines `initial` with all elements, each converted to its type. It is collective.
  template <class Result, std::invocable<Result, Result> Operator = std::plus<>>
  requires(!std::invocable<Result, T, T>) [[nodiscard]] Result
      reduce(Result initial, Operator combine = {}) const {
    const std::optional<Result> all = combine_all<Result>(combine);
    return all ? static_cast<Result>(combine(std::move(initial), *all)) : initial;
  }

  /// Replaces each element with the combination of all up to and including it. It is collective.
  template <class Operator = std::plus<>>
  void scan(Operator combine = {}) {
    collectively("pgas::array::scan",
                 [&] { detail::scan_array(this->state(), std::optional<T>(), combine); });
  }
  /// Replaces each element with the combination of `initial` and all before it. It is collective.
  template <class Operator = std::plus<>>
  void exclusive_scan(const T& initial = T(), Operator combine = {}) {
    collectively("pgas::array::exclusive_scan",
                 [&] { detail::scan_array(this->state(), std::optional<T>(initial), combine); });
  }

  /// Sorts the elements. It is collective, and not stable. Each member needs private memory for
  /// about three times its part.
  template <class Compare = std::less<>>
  void sort(Compare less = {}) {
    collectively("pgas::array::sort", [&] { detail::SampleSort(this->state(), less).run(); });
  }

 private:
  template <class>
  friend class array;

  using Stored = detail::Stored<T>;

  static constexpr const char* kSubscript = "pgas::array::operator[]";
  static constexpr const char* kGather = "pgas::array::gather";
  static constexpr const char* kScatter = "pgas::array::scatter";
  static constexpr const char* kTransform = "pgas::array::transform";

  const detail::Layout& layout() const noexcept { return this->state().layout(); }

  size_t checked(const char* call, std::integral auto index) const noexcept {
    return detail::checked_index(call, index, size());
  }

  void check_range(const char* call, std::integral auto first, size_t count) const noexcept {
    if (count == 0) return;
    const size_t start = checked(call, first);
    if (count > size() - start) checked(call, start + std::min(count - 1, SIZE_MAX - start));
  }

  template <class Seen>
  detail::Element<Seen, detail::ArrayAccess<Seen>> element(auto index) const noexcept {
    static_assert(std::integral<decltype(+index)>, "pgas: an index must be an integer");
    using Index = std::conditional_t<std::is_integral_v<decltype(index)>, decltype(index), long>;
    return detail::Element<Seen, detail::ArrayAccess<Seen>>(
        {this->state(), checked(kSubscript, static_cast<Index>(index))});
  }

  std::span<T> own_part() const noexcept {
    const std::span<Stored> part = this->state().own_part();
    return {reinterpret_cast<T*>(part.data()), part.size()};
  }

  // For work that calls no function of the program's that may communicate.
  auto collectively(const char* call, auto work) const {
    const detail::Statement statement(call);
    const detail::QuiescentScope scope(call, this->state());
    return work();
  }

  template <class Seen>
  void visit(auto& function) const {
    const detail::QuiescentScope scope("pgas::array::for_each", this->state());
    const std::span<Seen> part = own_part();
    for (size_t offset = 0; offset < part.size(); ++offset) {
      if constexpr (std::is_invocable_v<decltype(function), size_t, Seen&>) {
        function(global_index(offset), part[offset]);
      } else {
        function(part[offset]);
      }
    }
  }

  // The elements of `source` whose indices are this PE's in this array.
  template <class U>
  std::span<const U> matching(const array<U>& source, std::vector<detail::Stored<U>>& copy) const {
    if (source.size() != size()) {
      detail::fail(kTransform, "the source has " + std::to_string(source.size()) +
                                   " elements, but the array has " + std::to_string(size()));
    }
    if (source.state().members().handle() != this->state().members().handle()) {
      detail::fail(kTransform, "the source is on another team");
    }
    if (!this->state().spans_the_job()) source.state().quiesce(kTransform);
    if (source.layout() == layout()) return source.local();
    const detail::Statement statement(kTransform);
    copy.resize(this->state().own_size());
    std::vector<size_t> indices(copy.size());
    for (size_t offset = 0; offset < indices.size(); ++offset)
      indices[offset] = global_index(offset);
    source.state().start_gather(copy.data(), indices, std::identity());
    shmem_quiet();
    return {reinterpret_cast<const U*>(copy.data()), copy.size()};
  }

  template <class... Sources>
  void assign(auto& function, const array<Sources>&... sources) {
    const detail::QuiescentScope scope(kTransform, this->state());
    const auto run = [&, part = own_part()](auto&&... copies) {
      const auto compute = [&](auto... operands) {
        for (size_t i = 0; i < part.size(); ++i) part[i] = static_cast<T>(function(operands[i]...));
      };
      // Braces make the collective calls in one order.
      std::apply(compute, std::tuple{matching(sources, copies)...});
    };
    run(std::vector<detail::Stored<Sources>>()...);
  }

  template <class Result, class Operator>
  std::optional<Result> combine_all(Operator& combine) const {
    constexpr int kOp = detail::update_op<Result, Operator>();
    constexpr bool kCommutes = kOp > 0 && kOp != SHMEMX_DIVIDE;
    return collectively("pgas::array::reduce", [&] {
      return detail::reduce_array<Result>(this->state(), combine, kCommutes);
    });
  }
};

}  // namespace pgas
