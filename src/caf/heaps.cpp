#include "caf/heaps.hpp"

#include <algorithm>

namespace pgas::caf {
namespace {

void raise_to(std::atomic<size_t>& value, size_t least) noexcept {
  size_t found = value.load(std::memory_order_relaxed);
  while (found < least && !value.compare_exchange_weak(found, least)) {
  }
}

}  // namespace

Heaps::Heaps() : mapped_(static_cast<size_t>(shmem_n_pes())) {
  discover(Heap::kSymmetric, published_);

  void* sample = shmemx_local_alloc(1, 0);
  if (sample == nullptr) throw Error("the host has no memory left for the coarray runtime");
  discover(Heap::kLocal, sample);
  shmemx_local_free(sample);
}

void Heaps::discover(Heap heap, void* block) {
  auto* portable = static_cast<std::byte*>(shmemx_portable_address(block));
  const size_t offset = SHMEMX_OFFSET_OF(portable);
  std::byte* own_base = static_cast<std::byte*>(block) - offset;
  own_[index(heap)].base = published_[index(heap)].base = reinterpret_cast<uintptr_t>(own_base);
  // A symmetric address takes the shorter way through the library.
  library_bases_[index(heap)] = heap == Heap::kSymmetric ? own_base : portable - offset;

  // The debugging modes would not see loads and stores.
  const int neighbours = shmemx_debug_modes() == 0 ? shmem_team_n_pes(SHMEM_TEAM_SHARED) : 0;
  for (int rank = 0; rank < neighbours; ++rank) {
    const int pe = shmem_team_translate_pe(SHMEM_TEAM_SHARED, rank, SHMEM_TEAM_WORLD);
    mapped_[static_cast<size_t>(pe)][index(heap)] =
        static_cast<std::byte*>(shmemx_segment_base(SHMEMX_SEGMENT_OF(portable), pe));
  }
  maps_all_images_ = neighbours == shmem_n_pes();
  mapped_[static_cast<size_t>(own_pe_)][index(heap)] = own_base;
}

std::byte* Heaps::allocate_symmetric(size_t bytes, bool zeroed) {
  bytes = std::max<size_t>(bytes, 1);
  return note_use(Heap::kSymmetric, zeroed ? shmem_calloc(bytes, 1) : shmem_malloc(bytes), bytes);
}

std::byte* Heaps::allocate_local(size_t bytes) {
  bytes = std::max<size_t>(bytes, 1);
  return note_use(Heap::kLocal, shmemx_local_alloc(bytes, 0), bytes);
}

std::byte* Heaps::note_use(Heap heap, void* block, size_t bytes) noexcept {
  if (block == nullptr) return nullptr;
  const size_t end = reinterpret_cast<uintptr_t>(block) - own_[index(heap)].base + bytes;
  raise_to(own_[index(heap)].bytes, end);
  raise_to(published_[index(heap)].bytes, end);
  return static_cast<std::byte*>(block);
}

Address Heaps::follow(void* pointer, int pe) {
  auto* byte = static_cast<std::byte*>(pointer);
  if (pe == own_pe_) return {byte, pe, Address::Reach::kMapped};
  const Address theirs = address(of_symmetric(published_), pe);
  const auto* extents = reinterpret_cast<const SharedExtent*>(theirs.pointer);
  const std::optional<Location> where = theirs.is_mapped()
                                            ? find({extents[0].load(), extents[1].load()}, pointer)
                                            : locate_remotely(pointer, pe);
  return where ? address(*where, pe) : Address{byte, pe, Address::Reach::kPrivate};
}

// Extents only grow, so an old copy is right about every pointer that it covers.
std::optional<Location> Heaps::locate_remotely(const void* pointer, int pe) {
  static_assert(sizeof(Extent) == sizeof(SharedExtent));
  const std::lock_guard lock(mutex_);
  Extents& extents = last_read_[pe];
  if (const std::optional<Location> where = find(extents, pointer)) return where;
  shmem_getmem(extents.data(), published_, sizeof extents, pe);
  return find(extents, pointer);
}

}  // namespace pgas::caf
