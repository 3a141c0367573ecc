#include "coll/movement.hpp"

#include <cstring>
#include <numeric>
#include <vector>

namespace pgas::coll {
namespace {

using Kind = CollectiveArgs::Kind;

// Up to here an all-to-all's time goes to the number of transfers, not to their bytes. So leaders
// exchange the blocks of whole nodes, if that takes no more memory than the second limit.
constexpr size_t kBlockWorthCombining = 256;
constexpr size_t kMostCombinedBytes = 32 * kMiB;

// What a member gives to an allgatherv, in its spare bytes. A leader adds the total.
struct Offer {
  Location source;
  size_t bytes;
  size_t total;
};
static_assert(sizeof(Offer) <= Group::kSpareBytes);

Offer offer_of(Group& group, int pe) {
  Offer offer{};
  group.router().get(pe, &offer, group.spare(), offsetof(Offer, total));
  return offer;
}

// Lines up `bytes` from each member, found `skip` bytes into the `offered` that its source holds.
// Returns false, having done nothing, if that is too much for the group's slots.
bool gather_on_slots(Group& group, Location dest, Location source, size_t offered, size_t skip,
                     size_t bytes) {
  ShmSlots* slots = group.slots_for(offered);
  if (slots == nullptr) return false;
  const AddressMap& addresses = group.router().addresses();
  slots->exchange(addresses.local(source), offered);
  std::byte* result = addresses.local(dest);
  for (int rank = 0; rank < group.size(); ++rank, result += bytes) {
    std::memcpy(result, slots->payload(rank) + skip, bytes);
  }
  return true;
}

// For a leader. `starts` has the offset of each member's part, in node order, and then the end.
template <class SourceOf>
void gather_between_nodes(Group& group, std::byte* dest, std::span<const size_t> starts,
                          SourceOf source_of) {
  Hierarchy& hierarchy = group.hierarchy();
  const Hierarchy::NodeOrder& order = hierarchy.node_order();
  const auto size_at = [&](size_t place) { return starts[place + 1] - starts[place]; };
  std::vector<std::byte> in_node_order(hierarchy.is_consecutive() ? 0 : starts.back());
  const std::span all(in_node_order.empty() ? dest : in_node_order.data(), starts.back());

  const size_t first = order.starts[static_cast<size_t>(hierarchy.leaders().rank)];
  for_each_member(hierarchy.node(), [&](size_t rank, int pe) {
    const size_t bytes = size_at(first + rank);
    if (bytes != 0) group.router().get(pe, &all[starts[first + rank]], source_of(pe), bytes);
  });
  group.run({.kind = Kind::kGather, .buffer = all, .may_push = hierarchy.is_consecutive()},
            [&](Schedule& steps) {
              plan_allgather(steps, hierarchy.leaders(), [&](int node) {
                return starts[order.starts[static_cast<size_t>(node)]];
              });
            });
  if (in_node_order.empty()) return;

  std::vector<size_t> place_of(order.ranks.size());
  for (size_t place = 0; const int rank : order.ranks)
    place_of[static_cast<size_t>(rank)] = place++;
  for (const size_t place : place_of)
    dest = std::copy_n(all.data() + starts[place], size_at(place), dest);
}

// For a leader: the starts of all members' parts, as gather_between_nodes() takes them.
std::vector<size_t> gather_starts(Group& group) {
  Hierarchy& hierarchy = group.hierarchy();
  const Hierarchy::NodeOrder& order = hierarchy.node_order();
  std::vector<size_t> starts(order.ranks.size() + 1);
  const std::span sizes = std::span(starts).subspan(1);
  const size_t first = order.starts[static_cast<size_t>(hierarchy.leaders().rank)];
  for_each_member(hierarchy.node(),
                  [&](size_t rank, int pe) { sizes[first + rank] = offer_of(group, pe).bytes; });
  group.run({Kind::kGather, std::as_writable_bytes(sizes)}, [&](Schedule& steps) {
    plan_allgather(steps, hierarchy.leaders(), [&](int node) {
      return order.starts[static_cast<size_t>(node)] * sizeof(size_t);
    });
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

// For a leader. It sends each other leader a matrix, with a row for each member there and a column
// for each member here.
void exchange_between_nodes(Group& group, Location dest, Location source, const Strides& shape) {
  Hierarchy& hierarchy = group.hierarchy();
  const Hierarchy::NodeOrder& order = hierarchy.node_order();
  const size_t members = order.ranks.size();
  const auto here = static_cast<size_t>(hierarchy.node().size());
  const size_t bytes = shape.block_bytes * shape.blocks;
  const size_t half = members * here * bytes;
  std::vector<std::byte> buffer(2 * half);
  std::vector<std::byte> row(members * bytes);
  const auto in_row = [&](size_t place) {
    return &row[static_cast<size_t>(order.ranks[place]) * bytes];
  };

  for_each_member(hierarchy.node(), [&](size_t column, int pe) {
    group.router().get(
        pe, row.data(), source,
        Strides{shape.block_bytes, members * shape.blocks, shape.block_bytes, shape.source_step});
    for (size_t place = 0; place < members; ++place) {
      std::memcpy(&buffer[(place * here + column) * bytes], in_row(place), bytes);
    }
  });
  const Offsets sent = [&](int node) {
    return order.starts[static_cast<size_t>(node)] * here * bytes;
  };
  const Offsets received = [&](int node) { return half + sent(node); };
  const int own = hierarchy.leaders().rank;
  std::memcpy(&buffer[received(own)], &buffer[sent(own)], here * here * bytes);
  group.run({Kind::kAllToAll, buffer},
            [&](Schedule& steps) { plan_all_to_all(steps, hierarchy.leaders(), sent, received); });

  for_each_member(hierarchy.node(), [&](size_t rank, int pe) {
    for (size_t node = 0; node + 1 < order.starts.size(); ++node) {
      const size_t there = order.starts[node + 1] - order.starts[node];
      const std::byte* ours = &buffer[received(static_cast<int>(node)) + rank * there * bytes];
      for (size_t column = 0; column < there; ++column) {
        std::memcpy(in_row(order.starts[node] + column), ours + column * bytes, bytes);
      }
    }
    group.router().put(
        pe, dest, row.data(),
        Strides{shape.block_bytes, members * shape.blocks, shape.dest_step, shape.block_bytes});
  });
}

}  // namespace

void broadcast(Group& group, std::optional<Location> dest, Location source, size_t bytes,
               int root) {
  if (bytes == 0) return group.sync();
  Router& router = group.router();
  if (ShmSlots* slots = group.slots_for(bytes)) {
    slots->exchange(router.addresses().local(source), group.rank() == root ? bytes : 0);
    if (dest) std::memcpy(router.addresses().local(*dest), slots->payload(root), bytes);
    return;
  }
  const Hierarchy& hierarchy = group.hierarchy();
  const int holder = group.pe(root);
  const bool root_is_here = router.on_this_node(holder);
  const bool relays = hierarchy.spans_nodes() && hierarchy.is_leader() && group.rank() != root;
  if (!hierarchy.spans_nodes()) {
    group.sync_node();
  } else {
    group.at_leader([&] {
      if (relays && root_is_here) copy_from(router, holder, dest.value(), source, bytes);
      std::byte* buffer = router.addresses().local(relays ? dest.value() : source);
      group.run(
          {.kind = Kind::kBroadcast, .buffer = {buffer, bytes}, .root = root, .may_push = true},
          [&](Schedule& steps) {
            plan_broadcast(steps, hierarchy.leaders(), hierarchy.leader_of(holder), bytes);
          });
    });
  }
  if (!root_is_here) return share_leaders_copy(group, dest.value(), bytes);
  if (dest && !relays) copy_from(router, holder, *dest, source, bytes);
  group.sync_node();
}

void allgather(Group& group, Location dest, Location source, size_t bytes) {
  if (bytes == 0) return group.sync();
  if (gather_on_slots(group, dest, source, bytes, 0, bytes)) return;
  std::byte* result = group.router().addresses().local(dest);
  const auto members = static_cast<size_t>(group.size());
  if (!group.hierarchy().spans_nodes()) {
    group.sync_node();
    for_each_member(group.hierarchy().all(), [&](size_t rank, int pe) {
      group.router().get(pe, result + rank * bytes, source, bytes);
    });
    return group.sync_node();
  }
  group.at_leader([&] {
    std::vector<size_t> starts(members + 1);
    for (size_t place = 0; size_t & start : starts) start = bytes * place++;
    gather_between_nodes(group, result, starts, [&](int) { return source; });
  });
  share_leaders_copy(group, dest, members * bytes);
}

void allgatherv(Group& group, const DestForTotal& dest, Location source, size_t bytes) {
  Router& router = group.router();
  auto& own = *reinterpret_cast<Offer*>(router.addresses().local(group.spare()));
  own = {source, bytes, 0};
  size_t total = 0;
  if (group.hierarchy().spans_nodes()) {
    group.at_leader([&] {
      const std::vector<size_t> starts = gather_starts(group);
      own.total = starts.back();
      gather_between_nodes(group, router.addresses().local(dest(own.total)), starts,
                           [&](int pe) { return offer_of(group, pe).source; });
    });
    router.get(group.hierarchy().node().members.pe(0), &total,
               group.spare() + offsetof(Offer, total), sizeof total);
    share_leaders_copy(group, dest(total), total);
  } else {
    group.sync_node();
    for (int rank = 0; rank < group.size(); ++rank) total += offer_of(group, group.pe(rank)).bytes;
    std::byte* next = router.addresses().local(dest(total));
    for (int rank = 0; rank < group.size(); ++rank) {
      const Offer offer = offer_of(group, group.pe(rank));
      if (offer.bytes != 0) router.get(group.pe(rank), next, offer.source, offer.bytes);
      next += offer.bytes;
    }
    group.sync_node();
  }
  std::memset(&own, 0, sizeof own);
}

void all_to_all(Group& group, Location dest, Location source, const Strides& shape) {
  const size_t bytes = shape.block_bytes * shape.blocks;
  if (bytes == 0) return group.sync();
  Router& router = group.router();
  const auto members = static_cast<size_t>(group.size());
  const auto rank = static_cast<size_t>(group.rank());
  const bool contiguous =
      shape.dest_step == shape.block_bytes && shape.source_step == shape.block_bytes;
  if (contiguous && gather_on_slots(group, dest, source, members * bytes, rank * bytes, bytes))
    return;

  const auto per_node = static_cast<size_t>(router.placement().largest_node());
  if (group.hierarchy().spans_nodes() && per_node > 1 && bytes <= kBlockWorthCombining &&
      members * per_node * bytes <= kMostCombinedBytes) {
    return group.at_leader([&] { exchange_between_nodes(group, dest, source, shape); });
  }
  // No source may be read before its owner has arrived, or after it has left.
  group.sync();
  const Section section(shape);
  Request reads(0);
  for_each_member(group.hierarchy().all(), [&](size_t from, int pe) {
    router.get({router.dense_context(), pe},
               router.addresses().local(dest + from * shape.blocks * shape.dest_step),
               source + rank * shape.blocks * shape.source_step, section, &reads);
  });
  router.waiter().poll_until([&] { return reads.done(); });
  group.sync();
}

}  // namespace pgas::coll
