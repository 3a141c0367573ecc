#pragma once

#include <shmemx.h>

#include <array>
#include <atomic>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "caf/address.hpp"
#include "caf/error.hpp"

namespace pgas::caf {

// The initial team's coarrays are in the symmetric heap. Those of other teams, and all components,
// are in each image's local heap.
enum class Heap : uint8_t { kSymmetric, kLocal };

struct Location {
  Heap heap;
  size_t offset;

  Location operator+(size_t bytes) const noexcept { return {heap, offset + bytes}; }
};

// Collective. Symmetric memory for the runtime's own state, which shmem_finalize() frees.
template <class T>
T* symmetric_zeros(size_t count = 1) {
  auto* memory = static_cast<T*>(shmem_calloc(count, sizeof(T)));
  if (memory == nullptr) throw Error("SHMEM_SYMMETRIC_SIZE leaves no room for the coarray runtime");
  return memory;
}

// Allocates memory that other images can reach, and finds the way to theirs.
class Heaps {
 public:
  // Collective.
  Heaps();

  // These return null if there is no room. allocate_symmetric() is collective over all images.
  std::byte* allocate_symmetric(size_t bytes, bool zeroed);
  std::byte* allocate_local(size_t bytes);

  // Where a pointer of this image leads, if into a heap.
  std::optional<Location> locate(const void* pointer) const noexcept {
    return find({own_[0].load(), own_[1].load()}, pointer);
  }

  Location of_symmetric(const void* pointer) const noexcept {
    const std::byte* base = library_bases_[index(Heap::kSymmetric)];
    return {Heap::kSymmetric, static_cast<size_t>(static_cast<const std::byte*>(pointer) - base)};
  }

  // Null unless loads and stores reach that image.
  std::byte* mapped_base(Heap heap, int pe) const noexcept {
    return mapped_[static_cast<size_t>(pe)][index(heap)];
  }

  // The race detector sees an accessor's own loads and stores, and must see them in the image that
  // asks for them. Null without that mode, or if the address is on another node.
  std::byte* mapped_for_accessors(const Address& remote) const noexcept {
    return finds_races_ ? static_cast<std::byte*>(shmem_ptr(remote.pointer, remote.pe)) : nullptr;
  }

  bool maps_all_images() const noexcept { return maps_all_images_; }

  // The address that the calls of pgas take.
  std::byte* library_address(Location where) const noexcept {
    return library_bases_[index(where.heap)] + where.offset;
  }

  Address address(Location where, int pe) const noexcept {
    if (std::byte* base = mapped_base(where.heap, pe)) {
      return {base + where.offset, pe, Address::Reach::kMapped};
    }
    return {library_address(where), pe, Address::Reach::kRemote};
  }

  // Where a pointer that is valid in the process of `pe` leads.
  Address follow(void* pointer, int pe);

 private:
  static constexpr size_t kHeaps = 2;

  // The part of a heap that its owner has ever used, in the owner's addresses.
  struct Extent {
    uintptr_t base;
    size_t bytes;
  };
  using Extents = std::array<Extent, kHeaps>;

  struct SharedExtent {
    Extent load() const noexcept { return {base, bytes.load(std::memory_order_relaxed)}; }

    uintptr_t base;
    std::atomic<size_t> bytes;
  };

  static constexpr size_t index(Heap heap) noexcept { return static_cast<size_t>(heap); }

  static std::optional<Location> find(const Extents& extents, const void* pointer) noexcept {
    for (const Heap heap : {Heap::kLocal, Heap::kSymmetric}) {
      const size_t offset = reinterpret_cast<uintptr_t>(pointer) - extents[index(heap)].base;
      if (offset < extents[index(heap)].bytes) return Location{heap, offset};
    }
    return std::nullopt;
  }

  void discover(Heap heap, void* block);
  std::byte* note_use(Heap heap, void* block, size_t bytes) noexcept;
  std::optional<Location> locate_remotely(const void* pointer, int pe);

  int own_pe_ = shmem_my_pe();
  bool maps_all_images_ = false;
  bool finds_races_ = (shmemx_debug_modes() & SHMEMX_MODE_RACE) != 0;
  std::vector<std::array<std::byte*, kHeaps>> mapped_;
  std::array<std::byte*, kHeaps> library_bases_{};
  // locate() reads these, since the program may still free memory after shmem_finalize().
  std::array<SharedExtent, kHeaps> own_{};
  SharedExtent* published_ = symmetric_zeros<SharedExtent>(kHeaps);

  std::mutex mutex_;
  std::unordered_map<int, Extents> last_read_;
};

}  // namespace pgas::caf
