// The collective algorithms of an array. The callers have quiesced it, and will do so again.
#pragma once

#include <shmem.h>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "array_state.hpp"
#include "hash.hpp"

namespace pgas::detail {

// Consecutive elements, which follow those of the next lower rank. They are this member's own if
// the array is distributed in blocks, and otherwise a copy.
template <class T>
class Stretch {
 public:
  explicit Stretch(ArrayState<T>& state) : state_(state) {
    const Layout& layout = state.layout();
    const Layout blocks(layout.size(), static_cast<int>(layout.ranks()), distribution::block());
    const Layout& cut = layout.is_cyclic() ? blocks : layout;
    first_ = std::min(state.rank() * cut.block(), layout.size());
    if (!layout.is_cyclic()) {
      elements_ = state.own_part();
      return;
    }
    copy_.resize(cut.part_size(state.rank()));
    elements_ = copy_;
    if (!state.start_get(elements_, first_)) shmem_quiet();
  }

  size_t first() const noexcept { return first_; }
  std::span<T> elements() const noexcept { return elements_; }
  void write_back() const noexcept { state_.put(first_, copy_); }

 private:
  ArrayState<T>& state_;
  size_t first_;
  std::vector<T> copy_;
  std::span<T> elements_;
};

// Extends an operator to operands that may be missing, as a member may have no elements.
template <class Result>
auto skipping_empty(auto& combine) {
  return [&combine](const std::optional<Result>& left, const std::optional<Result>& right) {
    if (!left || !right) return left ? left : right;
    return std::optional<Result>(static_cast<Result>(combine(*left, *right)));
  };
}

template <class Result, class T>
std::optional<Result> fold(std::span<T> elements, auto& combine) {
  if (elements.empty()) return std::nullopt;
  auto result = static_cast<Result>(elements.front());
  for (const T& element : elements.subspan(1)) {
    result = static_cast<Result>(combine(std::move(result), static_cast<Result>(element)));
  }
  return result;
}

template <class Result, class T>
std::optional<Result> reduce_array(ArrayState<T>& state, auto& combine, bool commutes) {
  const std::optional<Result> own = commutes ? fold<Result>(state.own_part(), combine)
                                             : fold<Result>(Stretch(state).elements(), combine);
  return state.members().reduce(own, skipping_empty<Result>(combine));
}

// With an `initial` value the scan is exclusive.
template <class Value, class T>
void scan_array(ArrayState<T>& state, std::optional<Value> initial, auto& combine) {
  const Stretch stretch(state);
  const auto step = skipping_empty<Value>(combine);
  std::optional<Value> sum =
      state.members().exclusive_scan(fold<Value>(stretch.elements(), combine), initial, step);
  for (T& element : stretch.elements()) {
    const std::optional<Value> next = step(sum, static_cast<Value>(element));
    element = initial ? *sum : *next;  // NOLINT(bugprone-unchecked-optional-access)
    sum = next;
  }
  stretch.write_back();
}

// Sample sort. Equal elements are told apart by where they are, so they too are shared out evenly.
template <class T, class Compare>
class SampleSort {
 public:
  SampleSort(ArrayState<T>& state, Compare less) noexcept
      : state_(state), own_(state.own_part()), less_(less) {}

  void run() {
    std::sort(own_.begin(), own_.end(), less_);
    const team& members = state_.members();
    if (members.size() == 1 || state_.layout().size() == 0) return;
    const std::vector<T> merged = merge(members.all_to_all(buckets(splitters())));
    // Nobody overwrites a part before its owner has sent it, as all have received from all.
    state_.put(members.exclusive_scan(merged.size()), merged);
  }

 private:
  static constexpr size_t kSamplesPerMember = 64;

  struct Sample {
    T value;
    size_t rank;
    size_t offset;
  };

  bool precedes(const Sample& left, const Sample& right) {
    if (less_(left.value, right.value)) return true;
    if (less_(right.value, left.value)) return false;
    return std::tie(left.rank, left.offset) < std::tie(right.rank, right.offset);
  }

  std::vector<Sample> splitters() {
    const Layout& layout = state_.layout();
    const size_t stride = std::max<size_t>(layout.size() / (kSamplesPerMember * layout.ranks()), 1);
    std::vector<Sample> samples;
    // Members with like data would all draw the same quantiles if they began alike.
    for (size_t offset = mix(state_.rank()) % stride; offset < own_.size(); offset += stride) {
      samples.push_back({own_[offset], state_.rank(), offset});
    }
    std::vector<Sample> all;
    for (const auto& each : state_.members().gather(samples, 0)) {
      all.insert(all.end(), each.begin(), each.end());
    }
    std::ranges::sort(all, [&](const Sample& a, const Sample& b) { return precedes(a, b); });
    std::vector<Sample> chosen;
    for (size_t rank = 1; rank < layout.ranks() && !all.empty(); ++rank) {
      chosen.push_back(all[rank * all.size() / layout.ranks()]);
    }
    return state_.members().broadcast(chosen, 0);
  }

  std::vector<std::vector<T>> buckets(const std::vector<Sample>& splitters) {
    std::vector<std::vector<T>> result;
    auto start = own_.begin();
    for (const Sample& splitter : splitters) {
      const auto end = std::partition_point(start, own_.end(), [&](const T& element) {
        const auto offset = static_cast<size_t>(&element - own_.data());
        return precedes({element, state_.rank(), offset}, splitter);
      });
      result.emplace_back(std::exchange(start, end), end);
    }
    result.emplace_back(start, own_.end());
    return result;
  }

  // In pairs, and so in a logarithmic number of passes.
  std::vector<T> merge(std::vector<std::vector<T>> runs) {
    for (size_t step = 1; step < runs.size(); step *= 2) {
      for (size_t left = 0; left + step < runs.size(); left += 2 * step) {
        const std::vector<T> first = std::move(runs[left]);
        const std::vector<T> second = std::move(runs[left + step]);
        runs[left] = std::vector<T>(first.size() + second.size());
        std::merge(first.begin(), first.end(), second.begin(), second.end(), runs[left].begin(),
                   less_);
      }
    }
    return std::move(runs.front());
  }

  ArrayState<T>& state_;
  std::span<T> own_;
  Compare less_;
};

}  // namespace pgas::detail
