#include "coll/reduce.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "coll/levels.hpp"
#include "coll/shm_slots.hpp"

namespace pgas::coll {
namespace {

// Small enough for the partial results to stay in the first-level cache.
constexpr size_t kBlockBytes = 8 * kKiB;

struct alignas(kCacheLine) Block : std::array<std::byte, kBlockBytes> {};

// Works out one block of every member's result. A member's source is read before its dest is
// written, and nobody else touches this block, so the two may be the same.
void reduce_block(Group& group, Location dest, Location source, size_t bytes, const Kernel& kernel,
                  Span span) {
  Router& router = group.router();
  std::array<Block, 2> partials;
  Block spare;

  const std::byte* before = nullptr;
  for (int rank = 0; rank < group.size(); ++rank) {
    const int pe = group.pe(rank);
    std::byte* partial = partials[static_cast<size_t>(rank % 2)].data();
    const std::byte* through = partial;
    if (rank > 0) {
      kernel.combine(partial, before, router.view(pe, source, bytes, spare.data()),
                     bytes / kernel.element_bytes);
    } else if (span == Span::kBeforeSelf) {
      router.get(pe, partial, source, bytes);
      before = static_cast<std::byte*>(std::memset(spare.data(), 0, bytes));
    } else {
      through = router.view(pe, source, bytes, partial);
    }
    if (span != Span::kAll) router.put(pe, dest, span == Span::kUpToSelf ? through : before, bytes);
    before = through;
  }
  if (span != Span::kAll) return;
  for (int rank = 0; rank < group.size(); ++rank) router.put(group.pe(rank), dest, before, bytes);
}

}  // namespace

void combine_notes(std::byte* dest, const ShmSlots& board, int ranks, size_t count,
                   const Kernel& kernel) {
  if (ranks == 0) std::memset(dest, 0, count * kernel.element_bytes);
  if (ranks == 1) std::memcpy(dest, board.payload(0), count * kernel.element_bytes);
  for (int rank = 1; rank < ranks; ++rank) {
    kernel.combine(dest, rank == 1 ? board.payload(0) : dest, board.payload(rank), count);
  }
}

void reduce(Group& group, Location dest, Location source, size_t count, const Kernel& kernel,
            Span span) {
  const size_t bytes = count * kernel.element_bytes;
  if (bytes == 0) return group.sync();
  const AddressMap& addresses = group.router().addresses();
  if (ShmSlots* board = group.board_for(bytes)) {
    board->exchange(addresses.local(source), bytes);
    return combine_notes(addresses.local(dest), *board, ranks_in(span, group), count, kernel);
  }
  if (const Levels* levels = group.levels()) {
    if (bytes <= Leaders::kSmallBytes && (span == Span::kAll || levels->in_rank_order())) {
      return levels->reduce_small(addresses.local(dest), addresses.local(source), count, kernel,
                                  span);
    }
    if (span == Span::kAll) return levels->reduce_large(dest, source, count, kernel);
  }
  if (group.size() == 1 && span != Span::kBeforeSelf) {
    return copy_from(group.router(), group.pe(0), dest, source, bytes);
  }

  // Each member takes a slice. Every element size divides a cache line.
  const auto size = static_cast<size_t>(group.size());
  const size_t slice = round_up((bytes + size - 1) / size, kCacheLine);
  const size_t start = slice * static_cast<size_t>(group.rank());
  const size_t end = std::min(bytes, start + slice);
  group.sync();
  for (size_t at = start; at < end; at += kBlockBytes) {
    reduce_block(group, dest + at, source + at, std::min(kBlockBytes, end - at), kernel, span);
  }
  group.barrier();
}

}  // namespace pgas::coll
