#include "coll/levels.hpp"

#include <cstring>
#include <vector>

namespace pgas::coll {
namespace {

// Up to here an all-to-all's time goes to the number of reads, not to their bytes.
constexpr size_t kBlockWorthReadingTogether = 256;

}  // namespace

void Levels::reduce_small(void* dest, const void* source, size_t count, const Kernel& kernel,
                          Span span) const {
  const size_t bytes = count * kernel.element_bytes;
  ShmSlots& board = *node_.board_for(bytes);
  board.exchange(source, bytes);
  Leaders::Small own{};
  Leaders::Small others{};
  const int ranks = ranks_in(span, node_);
  if (span != Span::kAll) combine_notes(own.data(), board, ranks, count, kernel);
  if (leaders_ != nullptr) {
    combine_notes(others.data(), board, node_.size(), count, kernel);
    span == Span::kAll ? leaders_->reduce_small(others, count, kernel)
                       : leaders_->scan_small(others, count, kernel);
  }
  board.exchange(others.data(), leaders_ != nullptr ? bytes : 0);

  if (span != Span::kAll && node_.pe(0) == team_.pe(0)) {
    std::memcpy(dest, own.data(), bytes);
  } else if (span == Span::kAll || ranks == 0) {
    std::memcpy(dest, board.payload(0), bytes);
  } else {
    kernel.combine(dest, board.payload(0), own.data(), count);
  }
}

void Levels::reduce_large(Location dest, Location source, size_t count,
                          const Kernel& kernel) const {
  reduce(node_, dest, source, count, kernel, Span::kAll);
  if (leaders_ != nullptr) leaders_->reduce_large(dest, count, kernel);
  share_leaders_copy(dest, count * kernel.element_bytes);
}

void Levels::broadcast(Location dest, Location source, size_t bytes, int root) const {
  Router& router = team_.router();
  if (bytes <= Leaders::kSmallBytes) return broadcast_small(dest, source, bytes, team_.pe(root));
  node_.sync();
  if (leaders_ != nullptr) {
    const int holder = team_.pe(root);
    if (router.on_this_node(holder)) copy_from(router, holder, dest, source, bytes);
    leaders_->broadcast(leader_of(holder), dest, bytes);
  }
  share_leaders_copy(dest, bytes);
}

void Levels::broadcast_small(Location dest, Location source, size_t bytes, int holder) const {
  const AddressMap& addresses = team_.router().addresses();
  ShmSlots& board = *node_.board_for(bytes);
  Leaders::Small values{};
  if (team_.router().on_this_node(holder)) {
    const int rank = node_.rank_of(holder);
    board.exchange(addresses.local(source), rank == node_.rank() ? bytes : 0);
    std::memcpy(values.data(), board.payload(rank), bytes);
    if (leaders_ != nullptr) leaders_->broadcast_small(leaders_->rank(), {values.data(), bytes});
  } else {
    if (leaders_ != nullptr) leaders_->broadcast_small(leader_of(holder), {values.data(), bytes});
    board.exchange(values.data(), leaders_ != nullptr ? bytes : 0);
    std::memcpy(values.data(), board.payload(0), bytes);
  }
  std::memcpy(addresses.local(dest), values.data(), bytes);
}

void Levels::allgather(Location dest, Location source, size_t bytes) const {
  const auto offset_of = [&](int rank) { return static_cast<size_t>(rank) * bytes; };
  gather(dest, offset_of(team_.size()), offset_of(team_.rank()), source, bytes, [&](int leader) {
    return offset_of(leader < leaders_->size() ? team_.rank_of(leaders_->pe(leader))
                                               : team_.size());
  });
}

void Levels::allgatherv(const DestForTotal& dest, Location source, size_t bytes) const {
  Router& router = team_.router();
  auto& offset = *reinterpret_cast<size_t*>(router.addresses().local(team_.spare()));
  size_t total = 0;
  reduce_small(&offset, &bytes, 1, kKernel<Sum, size_t>, Span::kBeforeSelf);
  reduce_small(&total, &bytes, 1, kKernel<Sum, size_t>, Span::kAll);
  if (total != 0) {
    gather(dest(total), total, offset, source, bytes, [&](int leader) {
      size_t theirs = total;
      if (leader < leaders_->size()) {
        router.get(leaders_->pe(leader), &theirs, team_.spare(), sizeof theirs);
      }
      return theirs;
    });
  }
  offset = 0;
}

void Levels::gather(Location dest, size_t total, size_t offset, Location source, size_t bytes,
                    const Leaders::Offsets& offsets) const {
  Router& router = team_.router();
  node_.sync();
  if (bytes != 0) router.put(node_.pe(0), dest + offset, router.addresses().local(source), bytes);
  node_.sync();
  if (leaders_ != nullptr) leaders_->gather(dest, offsets);
  share_leaders_copy(dest, total);
}

bool Levels::reads_together(size_t bytes) const noexcept {
  return in_rank_order() && node_.size() > 1 && bytes <= kBlockWorthReadingTogether;
}

void Levels::read_for_the_node(Location dest, Location source, size_t bytes) const {
  if (leaders_ == nullptr) return;
  Router& router = team_.router();
  const auto senders = static_cast<size_t>(team_.size());
  const size_t row = static_cast<size_t>(node_.size()) * bytes;
  std::vector<std::byte> rows(senders * row);
  for_each_member(team_, [&](size_t rank, int pe) {
    router.get(pe, &rows[rank * row], source + static_cast<size_t>(team_.rank()) * bytes, row,
               LocalCompletion::kAtQuiet);
  });
  router.flush();
  for_each_member(node_, [&](size_t column, int pe) {
    router.put(
        pe, dest, &rows[column * bytes],
        Strides{.block_bytes = bytes, .blocks = senders, .dest_step = bytes, .source_step = row});
  });
}

// Ends a collective whose result the leader has, and the other leaders may still be reading.
void Levels::share_leaders_copy(Location buffer, size_t bytes) const {
  node_.sync();
  if (leaders_ != nullptr) leaders_->sync();
  copy_from(team_.router(), node_.pe(0), buffer, buffer, bytes);
  node_.sync();
}

int Levels::leader_of(int pe) const {
  const Placement& placement = team_.router().placement();
  const int node = placement.node_of(pe);
  int leader = 0;
  while (placement.node_of(leaders_->pe(leader)) != node) ++leader;
  return leader;
}

}  // namespace pgas::coll
