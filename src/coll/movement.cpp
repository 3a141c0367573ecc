#include "coll/movement.hpp"

#include <cstring>
#include <vector>

#include "coll/levels.hpp"
#include "coll/shm_slots.hpp"

namespace pgas::coll {
namespace {

struct Offer {
  Location source;
  size_t bytes;
};
static_assert(sizeof(Offer) <= Group::kSpareBytes);

// No source may be read before its owner has arrived, or after it has left.
template <class Read>
void read_between_syncs(Group& group, Read read) {
  group.sync();
  read(group.router());
  group.barrier();
}

// Lines up `bytes` from each member, found `skip` bytes into the `offered` that its source holds.
void gather(Group& group, Location where, Location source, size_t offered, size_t skip,
            size_t bytes) {
  if (bytes == 0) return group.sync();
  std::byte* dest = group.router().addresses().local(where);
  if (ShmSlots* board = group.board_for(offered)) {
    board->exchange(group.router().addresses().local(source), offered);
    for_each_member(group, [&](size_t rank, int) {
      std::memcpy(dest + rank * bytes, board->payload(static_cast<int>(rank)) + skip, bytes);
    });
    return;
  }
  read_between_syncs(group, [&](Router& router) {
    for_each_member(group, [&](size_t rank, int pe) {
      router.get(pe, dest + rank * bytes, source + skip, bytes, LocalCompletion::kAtQuiet);
    });
  });
}

}  // namespace

void broadcast(Group& group, std::optional<Location> dest, Location source, size_t bytes,
               int root) {
  if (bytes == 0) return group.sync();
  if (ShmSlots* board = group.board_for(bytes)) {
    board->exchange(group.router().addresses().local(source), group.rank() == root ? bytes : 0);
    if (dest) std::memcpy(group.router().addresses().local(*dest), board->payload(root), bytes);
    return;
  }
  if (const Levels* levels = group.levels()) {
    return levels->broadcast(dest.value(), source, bytes, root);
  }
  read_between_syncs(group, [&](Router& router) {
    if (dest) copy_from(router, group.pe(root), *dest, source, bytes);
  });
}

void allgather(Group& group, Location dest, Location source, size_t bytes) {
  const Levels* levels = group.levels();
  if (levels != nullptr && levels->in_rank_order() && bytes != 0) {
    return levels->allgather(dest, source, bytes);
  }
  gather(group, dest, source, bytes, 0, bytes);
}

void all_to_all(Group& group, Location dest, Location source, size_t bytes) {
  const Levels* levels = group.levels();
  if (levels != nullptr && levels->reads_together(bytes) && bytes != 0) {
    return read_between_syncs(group,
                              [&](Router&) { levels->read_for_the_node(dest, source, bytes); });
  }
  gather(group, dest, source, bytes * static_cast<size_t>(group.size()),
         bytes * static_cast<size_t>(group.rank()), bytes);
}

void allgatherv(Group& group, const DestForTotal& dest, Location source, size_t bytes) {
  if (const Levels* levels = group.levels(); levels != nullptr && levels->in_rank_order()) {
    return levels->allgatherv(dest, source, bytes);
  }
  const Location spare = group.spare();
  auto& own = *reinterpret_cast<Offer*>(group.router().addresses().local(spare));
  own = {source, bytes};
  read_between_syncs(group, [&](Router& router) {
    std::vector<Offer> offers(static_cast<size_t>(group.size()));
    for_each_member(group, [&](size_t rank, int pe) {
      router.get(pe, &offers[rank], spare, sizeof own, LocalCompletion::kAtQuiet);
    });
    router.flush();

    size_t total = 0;
    for (const Offer& offer : offers) total += offer.bytes;
    std::byte* next = router.addresses().local(dest(total));
    for (int rank = 0; const Offer& offer : offers) {
      const int pe = group.pe(rank++);
      if (offer.bytes != 0)
        router.get(pe, next, offer.source, offer.bytes, LocalCompletion::kAtQuiet);
      next += offer.bytes;
    }
  });
  std::memset(&own, 0, sizeof own);
}

void all_to_all_strided(Group& group, Location dest, Location source, const Strides& shape) {
  if (shape.blocks == 0) return group.sync();
  const Location ours =
      source + static_cast<size_t>(group.rank()) * shape.blocks * shape.source_step;
  read_between_syncs(group, [&](Router& router) {
    for_each_member(group, [&](size_t rank, int pe) {
      router.get(pe, router.addresses().local(dest + rank * shape.blocks * shape.dest_step), ours,
                 shape);
    });
  });
}

}  // namespace pgas::coll
