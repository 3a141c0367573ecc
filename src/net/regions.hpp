// A region is a range of a segment that is registered with an adapter.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "core/intervals.hpp"
#include "memory/address_map.hpp"
#include "net/driver.hpp"
#include "net/halt_gate.hpp"

namespace pgas::net {

struct Extent {
  Location start;
  size_t bytes;
  uint64_t address;  // In its owner's process.

  bool holds(Location where) const noexcept {
    return where.segment == start.segment && where.offset - start.offset < bytes;
  }
  uint64_t address_of(Location where) const noexcept {
    return address + (where.offset - start.offset);
  }
  size_t bytes_from(Location where) const noexcept { return bytes - (where.offset - start.offset); }
};

struct RemoteRegion : Extent {
  RemoteKey key;
  size_t users = 0;  // The fragments under way that need the key.
};

// Transfers under way share it, so that it stays registered until the last of them is over.
struct LocalRegion : Extent {
  MemoryRegion registration{};
};

// Regions, or pointers to them, by their start.
template <class Entry>
using RegionMap = std::map<std::pair<Segment, size_t>, Entry>;

// The last entry that starts at or before `where`, which is the only one that can hold it.
template <class Entry>
Entry* entry_before(RegionMap<Entry>& regions, Location where) noexcept {
  const auto after = regions.upper_bound({where.segment, where.offset});
  return after == regions.begin() ? nullptr : &std::prev(after)->second;
}

// The regions of one peer whose keys this PE has.
class RemoteRegions {
 public:
  // It keeps a region at its address.
  using Entry = RegionMap<RemoteRegion>::node_type;

  RemoteRegion* find(Location where) noexcept {
    if (latest_->holds(where)) [[likely]]
      return latest_;
    return search(where);
  }

  void add(const RemoteRegion& region) {
    regions_.emplace(std::pair(region.start.segment, region.start.offset), region);
  }

  // There is one that starts there.
  Entry extract(Location start) {
    latest_ = &none;
    return regions_.extract({start.segment, start.offset});
  }

 private:
  [[gnu::noinline]] RemoteRegion* search(Location where) noexcept {
    RemoteRegion* region = entry_before(regions_, where);
    return region != nullptr && region->holds(where) ? latest_ = region : nullptr;
  }

  static inline RemoteRegion none{};  // It holds nothing, and spares find() a test.

  RemoteRegion* latest_ = &none;
  RegionMap<RemoteRegion> regions_;
};

// This PE's regions. Any thread may call anything, and no lock is held while the adapter registers.
class LocalRegions {
 public:
  using Pointer = std::shared_ptr<LocalRegion>;

  LocalRegions(Adapter& adapter, const AddressMap& addresses, HaltGate& gate) noexcept
      : adapter_(adapter), addresses_(addresses), gate_(gate) {}

  // The heaps' regions are added as blocks need them. The library's segment and the globals are
  // mostly untouched, and registering pins, so each part of those waits until it is used.
  static bool is_registered_on_use(Segment segment) noexcept {
    return segment == Segment::kLibrary || is_in_the_executable(segment);
  }

  // These two are null if there is none. All calls that add a region throw if the adapter refuses.
  Pointer find(Location where);
  Pointer find_or_add(Location where);

  Pointer add(Location start, std::span<std::byte> memory);

  // Takes out the region that starts at `start`, and in the same step adds a region for each of
  // `parts`, which are offsets in its segment. If it throws, nothing has changed.
  Pointer withdraw(Location start, std::span<const Interval> parts = {});

  // For private memory, and for as long as the result lives. It may throw as add() does.
  Pointer temporary(std::span<const std::byte> memory, MemoryAccess access);

 private:
  Pointer make(Location start, std::span<const std::byte> memory, MemoryAccess access);

  Adapter& adapter_;
  const AddressMap& addresses_;
  HaltGate& gate_;
  std::mutex mutex_;
  std::vector<MemoryRegion> left_at_halt_;
  RegionMap<Pointer> regions_;
};

}  // namespace pgas::net
