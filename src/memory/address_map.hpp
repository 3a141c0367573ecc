#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "core/pe_set.hpp"
#include "core/progress/wake_word.hpp"
#include "memory/segment.hpp"

namespace pgas {

class Registry;

enum class Access { kRead, kWrite };

// A run of the executable's pages that are all variables, or all constants.
struct ImagePart {
  Segment segment;
  std::span<std::byte> pages;
};

// For a job whose PEs do not all run one executable.
class Executables {
 public:
  // Whether `pe` runs this PE's executable. The call may have to ask another host.
  virtual bool is_ours(int pe) const = 0;

 protected:
  ~Executables() = default;
};

// Where each segment lies in this process: its own, and those of the peers that it has mapped.
//
// It owns nothing and starts out empty, so it can be a constant-initialized global. An empty map
// finds no address, which lets the fast path do without a check for initialization.
class AddressMap {
 public:
  // It comes before bind(), whose tables have an entry for each of these PEs.
  void set_node(const PeSet& node) noexcept {
    const auto stride = static_cast<unsigned>(node.stride);
    first_pe_ = static_cast<unsigned>(node.start);
    stride_shift_ = std::countr_zero(stride);
    const unsigned odd = stride >> stride_shift_;
    stride_inverse_ = odd;
    while (odd * stride_inverse_ != 1) stride_inverse_ *= 2 - odd * stride_inverse_;  // Newton.
  }

  // An entry of `peers` is null if that PE's segment is not mapped.
  void bind(Segment segment, std::span<std::byte> own, std::span<std::byte* const> peers) noexcept {
    Region& bound = region(segment);
    bound.base = own.data();
    bound.peers = peers;
    bound.unbroken = static_cast<unsigned>(std::ranges::find(peers, nullptr) - peers.begin());
    const bool in_blocks = stride_inverse_ == 1 && stride_shift_ == 0;
    bound.consecutive = in_blocks ? bound.unbroken : 0;
    resize(segment, own.size());
  }

  void resize(Segment segment, size_t bytes) noexcept {
    region(segment).size.store(bytes, std::memory_order_relaxed);
  }

  // Large code models put variables and constants past the ends of their segments as bound.
  void set_image_parts(std::span<const ImagePart> parts) noexcept { image_parts_ = parts; }

  void set_executables(const Executables* executables) noexcept { executables_ = executables; }
  bool has_several_executables() const noexcept { return executables_ != nullptr; }
  bool runs_our_executable(int pe) const {
    return executables_ == nullptr || executables_->is_ours(pe);
  }

  // Whether `where` means the same to `pe`. Other executables share the heaps and no variable.
  bool is_shared_with(int pe, Location where) const {
    return !is_in_the_executable(where.segment) || runs_our_executable(pe);
  }

  // Makes the fast path find nothing, until the segments are bound again.
  void close_fast_path() noexcept {
    for (Region& each : regions_) each.unbroken = each.consecutive = 0;
  }

  // Sets up kLocal and kRegistered, the segments that differ between PEs.
  void admit(size_t local_capacity, const Registry* registry) noexcept {
    local_capacity_ = local_capacity;
    registry_ = registry;
  }

  void clear() noexcept {
    admit(0, nullptr);
    adapter_only_ = false;
    image_parts_ = {};
    executables_ = nullptr;
    for (size_t each = 0; each < kSegmentCount; ++each) bind(static_cast<Segment>(each), {}, {});
  }

  // The fast path: `pe`'s copy of the heap or global memory at `address`, or null if it takes more
  // than a load or store to get there, or if anything is wrong.
  [[gnu::always_inline]] std::byte* direct(const void* address, size_t bytes,
                                           int pe) const noexcept {
    const Region& heap = region(Segment::kHeap);
    if (heap.holds(address, bytes)) [[likely]]
      return on_unbroken_peer(heap, pe, heap.offset_of(address));
    const Region& globals = region(Segment::kGlobals);
    if (!globals.holds(address, bytes)) [[unlikely]]
      return nullptr;
    return on_unbroken_peer(globals, pe, globals.offset_of(address));
  }

  std::byte* direct(Location where, int pe) const noexcept {
    if (where.segment == Segment::kConstants) [[unlikely]]
      return local(where);
    const unsigned slot = slot_of(pe);
    const std::span peers = region(where.segment).peers;
    return slot < peers.size() && peers[slot] != nullptr ? peers[slot] + where.offset : nullptr;
  }

  std::byte* local(Location where) const noexcept {
    return region(where.segment).base + where.offset;
  }

  // For a peer's request, which only the owner can check. If this PE does not have all of the
  // range, try_serve() returns null and serve() throws.
  std::byte* try_serve(Location where, size_t bytes) const {
    return where.segment < Segment::kLocal ? local(where) : try_serve_own(where, bytes);
  }
  std::byte* serve(int peer, Location where, size_t bytes) const {
    std::byte* place = try_serve(where, bytes);
    if (place == nullptr) [[unlikely]]
      refuse_peer(peer, where);
    return place;
  }

  std::span<std::byte> own(Segment segment) const noexcept {
    return {region(segment).base, region(segment).size.load(std::memory_order_relaxed)};
  }

  // All of the mapped memory around a location that is not in a registered buffer.
  std::span<std::byte> mapped_around(Location where) const noexcept;

  // An adapter's atomics need not be atomic with a CPU's. If other nodes use the adapter for the
  // program's 64-bit words, then this node's PEs must too.
  void leave_long_atomics_to_the_adapter(bool leave) noexcept { adapter_only_ = leave; }
  bool cpu_may_update(size_t word_bytes) const noexcept {
    return word_bytes != sizeof(uint64_t) || !adapter_only_;
  }

  // Null unless `pe` is on this node.
  WakeWord* wake_word(int pe) const noexcept {
    return reinterpret_cast<WakeWord*>(direct(LibrarySegment::kWakeWord, pe));
  }

  // For the network's fast path: where a range of the heap or the global variables lies.
  [[gnu::always_inline]] std::optional<Location> find_variable(const void* element,
                                                               size_t bytes) const noexcept {
    const Region& heap = region(Segment::kHeap);
    if (heap.holds(element, bytes)) [[likely]]
      return Location{Segment::kHeap, heap.offset_of(element)};
    const Region& globals = region(Segment::kGlobals);
    if (!globals.holds(element, bytes)) return std::nullopt;
    return Location{Segment::kGlobals, globals.offset_of(element)};
  }

  // Empty unless all of the range is symmetric memory of the program's.
  std::optional<Location> find(const void* address, size_t bytes, Access access) const noexcept {
    for (const Segment segment : {Segment::kHeap, Segment::kGlobals, Segment::kConstants}) {
      if (segment == Segment::kConstants && access == Access::kWrite) break;
      if (const Region& in = region(segment); in.holds(address, bytes)) {
        return Location{segment, in.offset_of(address)};
      }
    }
    return find_in_image_parts(address, bytes, access);
  }

  // As find(), for the local heap and registered buffers. find_reachable() searches both those and
  // the writable symmetric memory.
  std::optional<Location> find_own(const void* address, size_t bytes) const;
  std::optional<Location> find_reachable(const void* address, size_t bytes) const {
    const auto where = find(address, bytes, Access::kWrite);
    return where ? where : find_own(address, bytes);
  }

  // Whether any PE could have that range.
  bool may_hold(Location where, size_t bytes, Access access) const noexcept;

  // As find(), but throws an error that names the argument and says what is wrong with it.
  Location locate(const char* argument, const void* address, size_t bytes, Access access) const {
    if (const auto where = find(address, bytes, access)) [[likely]]
      return *where;
    refuse(argument, address, bytes);
  }

 private:
  struct Region {
    std::byte* base = nullptr;
    std::atomic<size_t> size = 0;  // The heap grows while other threads use it.
    std::span<std::byte* const> peers;
    // How many peers precede the first null. The fast path uses only those, so it needs one test.
    unsigned unbroken = 0;
    unsigned consecutive = 0;  // The same if the node's PEs have consecutive numbers, and else 0.

    size_t offset_of(const void* address) const noexcept {
      return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(base);
    }
    bool holds(const void* address, size_t bytes) const noexcept {
      const size_t offset = offset_of(address);
      const size_t limit = size.load(std::memory_order_relaxed);
      return offset < limit && (bytes <= 1 || bytes <= limit - offset);
    }
  };

  // Placement in blocks is spared the division.
  [[gnu::always_inline]] std::byte* on_unbroken_peer(const Region& in, int pe,
                                                     size_t offset) const noexcept {
    unsigned slot = static_cast<unsigned>(pe) - first_pe_;
    if (slot >= in.consecutive) [[unlikely]] {
      slot = slot_of(pe);
      if (slot >= in.unbroken) return nullptr;
    }
    std::byte* mapped = in.peers[slot] + offset;
    if (mapped == nullptr) __builtin_unreachable();  // Spares callers a second test.
    return mapped;
  }

  // `pe`'s place in the tables, or a number past their end if it is on another node. This is exact
  // division by the node's stride (Granlund and Montgomery), which sends all else out of range.
  [[gnu::always_inline]] unsigned slot_of(int pe) const noexcept {
    return std::rotr((static_cast<unsigned>(pe) - first_pe_) * stride_inverse_, stride_shift_);
  }

  Region& region(Segment segment) noexcept { return regions_[static_cast<size_t>(segment)]; }
  const Region& region(Segment segment) const noexcept {
    return regions_[static_cast<size_t>(segment)];
  }
  std::optional<Location> find_in_image_parts(const void* address, size_t bytes,
                                              Access access) const noexcept;
  std::byte* try_serve_own(Location where, size_t bytes) const;
  [[noreturn]] static void refuse_peer(int peer, Location where);
  [[noreturn]] void refuse(const char* argument, const void* address, size_t bytes) const;

  unsigned first_pe_ = 0;
  unsigned stride_inverse_ = 1;
  int stride_shift_ = 0;
  bool adapter_only_ = false;
  std::array<Region, kSegmentCount> regions_{};
  size_t local_capacity_ = 0;
  const Registry* registry_ = nullptr;
  std::span<const ImagePart> image_parts_;
  const Executables* executables_ = nullptr;
};

}  // namespace pgas
