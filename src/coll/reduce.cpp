#include "coll/reduce.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace pgas::coll {
namespace {

using Kind = CollectiveArgs::Kind;

// Up to here a node's leader does all the arithmetic, which saves a sync.
constexpr size_t kSmallBytes = 256;

// Small enough for the partial results to stay in the first-level cache.
constexpr size_t kBlockBytes = 8 * kKiB;

// Between nodes a step may need a buffer for all of its data, so more goes in pieces.
constexpr size_t kPieceBytes = Staging::kBufferBytes;

template <size_t Bytes>
struct alignas(kCacheLine) Buffer : std::array<std::byte, Bytes> {};

struct Reduction {
  Group& group;
  Location dest;
  Location source;
  size_t bytes;
  const Operator& op;
  Scan scan;

  Router& router() const noexcept { return group.router(); }
  size_t count() const noexcept { return bytes / op.element_bytes; }

  void on_slots(ShmSlots& slots) const;
  void through_leader() const;
  void in_slices() const;
  void among_all() const;
  void allreduce_among_leaders(CollectiveArgs args) const;

  template <class Take>
  void fold_node(size_t offset, size_t length, const std::byte* before, Take take) const;
  void deliver(size_t offset, size_t length, const std::byte* before) const;
};

void Reduction::on_slots(ShmSlots& slots) const {
  slots.exchange(router().addresses().local(source), bytes);
  std::byte* result = router().addresses().local(dest);
  const int ranks = scan == Scan::kNo ? group.size() : group.rank() + (scan == Scan::kInclusive);
  if (ranks == 0) std::memset(result, 0, bytes);
  if (ranks == 1) std::memcpy(result, slots.payload(0), bytes);
  for (int rank = 1; rank < ranks; ++rank) {
    op.combine(result, rank == 1 ? slots.payload(0) : result, slots.payload(rank), count());
  }
}

// Combines one block of the sources on this node, in the order of ranks and after `before`, which
// may be null. Calls take(rank, before, through) for each rank, once its source has been read.
template <class Take>
void Reduction::fold_node(size_t offset, size_t length, const std::byte* before, Take take) const {
  const Members& node = group.hierarchy().node().members;
  std::array<Buffer<kBlockBytes>, 2> partials;
  Buffer<kBlockBytes> spare;
  for (int rank = 0; rank < node.size(); ++rank) {
    std::byte* partial = partials[static_cast<size_t>(rank % 2)].data();
    const std::byte* through = partial;
    if (before != nullptr) {
      op.combine(partial, before,
                 router().view(node.pe(rank), source + offset, length, spare.data()),
                 length / op.element_bytes);
    } else if (scan == Scan::kExclusive) {
      router().get(node.pe(rank), partial, source + offset, length);  // Its dest may be its source.
    } else {
      through = router().view(node.pe(rank), source + offset, length, partial);
    }
    take(rank, before, through);
    before = through;
  }
}

// Works out one block of the result of each member on this node. Nobody else touches that block.
void Reduction::deliver(size_t offset, size_t length, const std::byte* before) const {
  static constexpr Buffer<kBlockBytes> kZeros{};
  const Members& node = group.hierarchy().node().members;
  const auto give = [&](int rank, const std::byte* result) {
    router().put(node.pe(rank), dest + offset, result != nullptr ? result : kZeros.data(), length);
  };
  fold_node(offset, length, before,
            [&](int rank, const std::byte* lower, const std::byte* through) {
              if (scan != Scan::kNo) return give(rank, scan == Scan::kInclusive ? through : lower);
              if (rank + 1 < node.size()) return;
              for (int each = 0; each < node.size(); ++each) give(each, through);
            });
}

void Reduction::allreduce_among_leaders(CollectiveArgs args) const {
  args.op = op;
  // With too few elements to halve, each step would change what it sends.
  args.may_push &= std::cmp_greater_equal(count(), group.hierarchy().leaders().size());
  group.run(args, [&](Schedule& steps) {
    plan_allreduce(steps, group.hierarchy().leaders(), count(), op.element_bytes);
  });
}

void Reduction::through_leader() const {
  const Hierarchy& hierarchy = group.hierarchy();
  if (!hierarchy.spans_nodes()) return deliver(0, bytes, nullptr);
  const Members& node = hierarchy.node().members;
  Buffer<kSmallBytes> total;
  fold_node(0, bytes, nullptr, [&](int rank, const std::byte*, const std::byte* through) {
    if (rank + 1 == node.size()) std::memcpy(total.data(), through, bytes);
  });
  if (scan == Scan::kNo) {
    allreduce_among_leaders({Kind::kReduction, {total.data(), bytes}});
    for (int rank = 0; rank < node.size(); ++rank)
      router().put(node.pe(rank), dest, total.data(), bytes);
    return;
  }
  Buffer<kSmallBytes> lower_nodes;
  group.run({Kind::kScan, {total.data(), bytes}, 0, op, lower_nodes.data()},
            [&](Schedule& steps) { plan_scan(steps, hierarchy.leaders(), bytes, true); });
  deliver(0, bytes, hierarchy.leaders().rank > 0 ? lower_nodes.data() : nullptr);
}

// Each member of the node takes a slice. Every element size divides a cache line.
void Reduction::in_slices() const {
  const Level node = group.hierarchy().node();
  if (node.size() == 1 && scan != Scan::kExclusive) {
    return copy_from(router(), router().pe(), dest, source, bytes);
  }
  const auto members = static_cast<size_t>(node.size());
  const size_t slice = round_up((bytes + members - 1) / members, kCacheLine);
  const size_t start = slice * static_cast<size_t>(node.rank);
  const size_t end = std::min(bytes, start + slice);
  for (size_t at = start; at < end; at += kBlockBytes) {
    deliver(at, std::min(kBlockBytes, end - at), nullptr);
  }
}

// A scan with no levels, in which every member runs the schedule.
void Reduction::among_all() const {
  const bool exclusive = scan == Scan::kExclusive;
  std::byte* result = router().addresses().local(dest);
  const auto copy = std::make_unique_for_overwrite<std::byte[]>(exclusive ? bytes : 0);
  std::byte* through = exclusive ? copy.get() : result;
  std::memmove(through, router().addresses().local(source), bytes);
  if (exclusive && group.rank() == 0) std::memset(result, 0, bytes);
  group.run({Kind::kScan, {through, bytes}, 0, op, result},
            [&](Schedule& steps) { plan_scan(steps, group.hierarchy().all(), bytes, exclusive); });
}

}  // namespace

void reduce(Group& group, Location dest, Location source, size_t count, const Operator& op,
            Scan scan) {
  const size_t bytes = count * op.element_bytes;
  if (bytes == 0) return group.sync();
  const Reduction it{group, dest, source, bytes, op, scan};
  if (ShmSlots* slots = group.slots_for(bytes)) return it.on_slots(*slots);

  const Hierarchy& hierarchy = group.hierarchy();
  if (bytes > kPieceBytes && hierarchy.spans_nodes()) {
    for (size_t at = 0; at < bytes; at += kPieceBytes) {
      reduce(group, dest + at, source + at, std::min(kPieceBytes, bytes - at) / op.element_bytes,
             op, scan);
    }
    return;
  }
  if (bytes <= kSmallBytes && (scan == Scan::kNo || hierarchy.is_consecutive())) {
    return group.at_leader([&] { it.through_leader(); });
  }
  if (scan != Scan::kNo && hierarchy.spans_nodes()) return it.among_all();
  const AddressMap& addresses = group.router().addresses();
  CollectiveArgs among_leaders{
      .kind = Kind::kReduction, .buffer = {addresses.local(dest), bytes}, .may_push = true};
  if (hierarchy.spans_nodes() && hierarchy.node().size() == 1) {
    among_leaders.source = addresses.local(source);
    return it.allreduce_among_leaders(among_leaders);
  }
  group.sync_node();
  it.in_slices();
  if (!hierarchy.spans_nodes()) return group.sync_node();
  group.at_leader([&] { it.allreduce_among_leaders(among_leaders); });
  share_leaders_copy(group, dest, bytes);
}

}  // namespace pgas::coll
