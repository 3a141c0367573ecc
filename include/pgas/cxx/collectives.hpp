// The algorithms of a team's collectives, for values of any type that can be sent.
#pragma once

#include <shmemx.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "archives.hpp"
#include "codecs.hpp"
#include "collective_call.hpp"
#include "parcels.hpp"

namespace pgas::detail {

// A member's place in the binomial tree. Nodes are numbered from the root's rank on, and the
// subtree of a node is the nodes from it up to end().
class BinomialTree {
 public:
  explicit BinomialTree(const CollectiveCall& call) noexcept
      : size_(call.size()), root_(call.root()), node_(node_of(call.rank())) {}

  int node_of(int rank) const noexcept { return (rank - root_ + size_) % size_; }
  int rank_of(int node) const noexcept { return (node + root_) % size_; }

  bool is_root() const noexcept { return node_ == 0; }
  int node() const noexcept { return node_; }
  int parent_rank() const noexcept { return rank_of(node_ & (node_ - 1)); }
  int end(int node) const noexcept {
    return node == 0 ? size_ : std::min(size_, node + (node & -node));
  }

  // The children are node() + 1, + 2, + 4 and so on.
  int children() const noexcept {
    return static_cast<int>(std::bit_width(static_cast<unsigned>(end(node_) - node_ - 1)));
  }
  int child(int index) const noexcept { return node_ + (1 << index); }

 private:
  int size_;
  int root_;
  int node_;
};

inline void require_one_per_member(const CollectiveCall& call, size_t values) noexcept {
  if (values == static_cast<size_t>(call.size())) return;
  call.refuse("the number of values is " + std::to_string(values) + ", but the team's size is " +
              std::to_string(call.size()));
}

template <class T, class Operator>
T combine_values(const CollectiveCall& call, Operator& combine, T left, T right) noexcept {
  return call.guard("the operator",
                    [&] { return static_cast<T>(combine(std::move(left), std::move(right))); });
}

// ---- Broadcast: the library's own, first of the size and then of the bytes ----

// `bytes` is empty on all members but the root.
inline void broadcast_bytes(const CollectiveCall& call, Writer& bytes) noexcept {
  size_t size = bytes.bytes().size();
  shmemx_broadcast(call.team(), &size, sizeof size, call.root());
  if (call.rank() != call.root()) bytes.extend(size);
  shmemx_broadcast(call.team(), bytes.bytes().data(), size, call.root());
}

template <class T>
Sent<T> broadcast(const CollectiveCall& call, const T& value) noexcept {
  Writer bytes;
  if (call.rank() == call.root()) pack(call, bytes, value);
  broadcast_bytes(call, bytes);
  return unpack<Sent<T>>(call, bytes.bytes());
}

// ---- Gather and scatter: a binomial tree. Allgather is a gather and a broadcast. ----

// Leaves the records of all nodes in the root's `bundle`, and sends those of any other member on.
inline void gather_records(const CollectiveCall& call, Writer& bundle) noexcept {
  const BinomialTree tree(call);
  for (int index = 0; index < tree.children(); ++index) {
    call.receive_into(tree.rank_of(tree.child(index)), bundle);
  }
  if (tree.is_root()) return;
  const CollectiveCall::Send send(call, tree.parent_rank(), bundle.bytes());
}

template <class T>
std::vector<T> read_in_rank_order(const CollectiveCall& call, const Writer& bundle) noexcept {
  const BinomialTree tree(call);
  const Records records(bundle.bytes());
  std::vector<T> values;
  values.reserve(static_cast<size_t>(call.size()));
  for (int rank = 0; rank < call.size(); ++rank) {
    values.push_back(records.read<T>(call, tree.node_of(rank)));
  }
  return values;
}

template <class T>
std::vector<Sent<T>> gather(const CollectiveCall& call, const T& value) noexcept {
  Writer bundle;
  add_record(call, bundle, value);
  gather_records(call, bundle);
  if (call.rank() != call.root()) return {};
  return read_in_rank_order<Sent<T>>(call, bundle);
}

template <class T>
std::vector<Sent<T>> allgather(const CollectiveCall& call, const T& value) noexcept {
  Writer subtree;
  add_record(call, subtree, value);
  gather_records(call, subtree);
  Writer received;
  Writer& all = call.rank() == call.root() ? subtree : received;
  broadcast_bytes(call, all);
  return read_in_rank_order<Sent<T>>(call, all);
}

// The largest subtree is served first, because it has the most steps ahead of it.
template <class T>
Sent<T> scatter(const CollectiveCall& call, const std::vector<T>& values) noexcept {
  const BinomialTree tree(call);
  Writer bundle;
  if (tree.is_root()) {
    require_one_per_member(call, values.size());
    for (int node = 0; node < call.size(); ++node) {
      add_record<T>(call, bundle, values[static_cast<size_t>(tree.rank_of(node))]);
    }
  } else {
    call.receive_into(tree.parent_rank(), bundle);
  }
  const Records records(bundle.bytes());
  for (int index = tree.children() - 1; index >= 0; --index) {
    const int child = tree.child(index);
    const CollectiveCall::Send send(
        call, tree.rank_of(child),
        records.slice(child - tree.node(), tree.end(child) - tree.node()));
  }
  return records.read<Sent<T>>(call, 0);
}

// ---- All-to-all: pairwise exchange ----

// In step s a member sends to the rank s above it, and receives from the rank s below. Its sends
// run a few steps ahead, which hides their latency and still bounds what is serialized at once.
template <class T>
std::vector<Sent<T>> all_to_all(const CollectiveCall& call, const std::vector<T>& values) noexcept {
  constexpr size_t kWindow = 4;
  require_one_per_member(call, values.size());
  const size_t size = values.size();
  const auto rank = static_cast<size_t>(call.rank());

  std::vector<std::optional<Sent<T>>> arrived(size);
  std::array<std::optional<Parcel>, kWindow> window;
  size_t next_send = 1;
  for (size_t step = 0; step < size; ++step) {
    for (; next_send < std::min(size, step + kWindow); ++next_send) {
      const size_t to = (rank + next_send) % size;
      const T& value = values[to];
      window[next_send % kWindow].emplace(call, static_cast<int>(to), value);
    }
    const size_t from = (rank + size - step) % size;
    arrived[from].emplace(step == 0 ? local_copy<T>(call, values[rank])
                                    : Parcel::receive<Sent<T>>(call, static_cast<int>(from)));
  }

  std::vector<Sent<T>> result;
  result.reserve(size);
  for (auto& value : arrived) result.push_back(std::move(*value));
  return result;
}

// ---- Reductions and scans. They use emplace(), as a type that can be sent may lack `=`. ----

// The library's own reduction, for plain elements.
template <class T, class Operator>
void reduce_elements(const CollectiveCall& call, std::span<T> elements,
                     Operator& combine) noexcept {
  auto combine_arrays = [&](T* results, const T* operands, size_t count) {
    call.guard("the operator", [&] {
      for (size_t i = 0; i < count; ++i)
        results[i] = static_cast<T>(combine(results[i], operands[i]));
    });
  };
  const auto from_c = [](void* left, const void* right, size_t count, void* user) {
    (*static_cast<decltype(combine_arrays)*>(user))(static_cast<T*>(left),
                                                    static_cast<const T*>(right), count);
  };
  shmemx_reduce(call.team(), elements.data(), elements.data(), elements.size(), sizeof(T), from_c,
                &combine_arrays);
}

// A binomial tree whose root is rank 0 keeps the operands in order. A broadcast follows.
template <class T, class Operator>
T reduce(const CollectiveCall& call, T value, Operator& combine) noexcept {
  const BinomialTree tree(call);
  std::optional<T> partial(std::in_place, std::move(value));
  for (int index = 0; index < tree.children(); ++index) {
    T right = Parcel::receive<T>(call, tree.child(index));
    partial.emplace(combine_values(call, combine, std::move(*partial), std::move(right)));
  }
  if (!tree.is_root()) const Parcel parcel(call, tree.parent_rank(), *partial);
  return broadcast(call, *partial);
}

// Sends `value` to the rank that is `distance` above, and returns that of the rank as far below.
template <class T>
std::optional<T> shift(const CollectiveCall& call, const T& value, int distance) noexcept {
  std::optional<Parcel> parcel;
  if (call.rank() + distance < call.size()) parcel.emplace(call, call.rank() + distance, value);
  if (call.rank() < distance) return std::nullopt;
  return std::optional<T>(std::in_place, Parcel::receive<T>(call, call.rank() - distance));
}

// Hillis and Steele's scan: each round doubles the number of ranks that a partial result covers.
template <class T, class Operator>
T inclusive_scan(const CollectiveCall& call, T value, Operator& combine) noexcept {
  std::optional<T> partial(std::in_place, std::move(value));
  for (int distance = 1; distance < call.size(); distance *= 2) {
    if (std::optional<T> left = shift(call, *partial, distance)) {
      partial.emplace(combine_values(call, combine, std::move(*left), std::move(*partial)));
    }
  }
  return std::move(*partial);
}

// An inclusive scan of the values moved up by one rank, with `initial` in the gap.
template <class T, class Operator>
T exclusive_scan(const CollectiveCall& call, const T& value, T initial,
                 Operator& combine) noexcept {
  std::optional<T> previous = shift(call, value, 1);
  return detail::inclusive_scan<T>(call, std::move(previous ? *previous : initial), combine);
}

}  // namespace pgas::detail
