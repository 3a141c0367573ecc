#include "caf/coarray.hpp"

#include <algorithm>
#include <cstring>
#include <memory>

namespace pgas::caf {
namespace {

constexpr size_t kNoBlock = SIZE_MAX;

struct Spread {
  size_t lowest;
  size_t highest;
};

void widen(void* left, const void* right, size_t /*count*/, void* /*user*/) {
  auto& spread = *static_cast<Spread*>(left);
  const auto& other = *static_cast<const Spread*>(right);
  spread = {std::min(spread.lowest, other.lowest), std::max(spread.highest, other.highest)};
}

int rank_of(int pe, const Team& team) noexcept {
  return shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, team.handle());
}

}  // namespace

Coarray::Coarray(Heaps& heaps, const Team& team, size_t bytes, Fill fill)
    : team_(&team), bytes_(bytes) {
  team.parent() == nullptr ? allocate_symmetric(heaps, fill) : allocate_local(heaps, fill);
  own_ = *heaps.locate(local_);
}

void Coarray::allocate_symmetric(Heaps& heaps, Fill fill) {
  agree(*team_, {Collective::kAllocate, bytes_}).check();
  local_ = heaps.allocate_symmetric(bytes_, fill == Fill::kZeros);
  if (local_ == nullptr) throw_no_memory();
}

// shmem_malloc() needs all PEs, so each image of a smaller team allocates alone.
void Coarray::allocate_local(Heaps& heaps, Fill fill) {
  std::unique_ptr<std::byte, decltype(&shmemx_local_free)> block(heaps.allocate_local(bytes_),
                                                                 shmemx_local_free);
  if (block && fill == Fill::kZeros) std::memset(block.get(), 0, bytes_);
  const size_t offset = block ? heaps.locate(block.get())->offset : kNoBlock;
  Spread offsets{offset, offset};
  agree(*team_, {Collective::kAllocate, bytes_}, std::as_writable_bytes(std::span(&offsets, 1)),
        {widen, nullptr, sizeof offsets})
      .check();
  if (offsets.highest == kNoBlock) throw_no_memory();
  if (offsets.lowest != offsets.highest) offsets_ = allgather(*team_, offset);
  local_ = block.release();
}

void Coarray::throw_no_memory() const {
  throw Error(Condition::kNoMemory, "there is no memory for a coarray of {} bytes on each image",
              bytes_);
}

void Coarray::release() noexcept {
  own_.heap == Heap::kSymmetric ? shmem_free(local_) : shmemx_local_free(local_);
}

Coarray Coarray::part_from(const void* start) const {
  const auto skipped = static_cast<size_t>(static_cast<const std::byte*>(start) - local_);
  if (skipped > bytes_) throw Error("the compiler has passed a copy in place of a coarray");
  Coarray part = *this;
  part.local_ += skipped;
  part.bytes_ -= skipped;
  part.own_ = own_ + skipped;
  for (size_t& offset : part.offsets_) offset += skipped;
  return part;
}

void Coarray::require_on(int pe) const {
  if (rank_of(pe, *team_) < 0) {
    throw Error("the coarray was allocated in a team that does not have the selected image");
  }
}

Location Coarray::look_up(int pe) const {
  return {Heap::kLocal, offsets_.at(static_cast<size_t>(rank_of(pe, *team_)))};
}

}  // namespace pgas::caf
