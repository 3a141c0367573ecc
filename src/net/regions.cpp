#include "net/regions.hpp"

#include <algorithm>

namespace pgas::net {

// Once the engine has halted nothing is sent any more, so a region can do without its registration.
LocalRegions::Pointer LocalRegions::make(Location start, std::span<const std::byte> memory,
                                         MemoryAccess access) {
  const auto deregister = [this](LocalRegion* dropped) {
    const std::unique_ptr<LocalRegion> region(dropped);
    if (gate_.pass([&] { region->registration = {}; })) return;
    const std::lock_guard lock(mutex_);
    left_at_halt_.push_back(std::move(region->registration));
  };
  const Extent extent{start, memory.size(), reinterpret_cast<uintptr_t>(memory.data())};
  Pointer region(new LocalRegion{extent}, deregister);
  gate_.pass([&] { region->registration = adapter_.register_memory(memory, access); });
  return region;
}

// If two threads register the same memory at once, the first registration stays.
LocalRegions::Pointer LocalRegions::add(Location start, std::span<std::byte> memory) {
  const Pointer added = make(start, memory, MemoryAccess::kAll);
  const std::lock_guard lock(mutex_);
  return regions_.emplace(std::pair(start.segment, start.offset), added).first->second;
}

LocalRegions::Pointer LocalRegions::find(Location where) {
  const std::lock_guard lock(mutex_);
  const Pointer* known = entry_before(regions_, where);
  return known != nullptr && (*known)->holds(where) ? *known : nullptr;
}

LocalRegions::Pointer LocalRegions::find_or_add(Location where) {
  if (Pointer known = find(where); known != nullptr || !is_registered_on_use(where.segment)) {
    return known;
  }
  const size_t bytes = where.segment == Segment::kLibrary ? 256 * kKiB : 4 * kMiB;
  const std::span mapped = addresses_.mapped_around(where);
  const auto offset = static_cast<size_t>(addresses_.local(where) - mapped.data());
  const std::span rest = mapped.subspan(round_down(offset, bytes));
  return add({where.segment, where.offset - offset % bytes},
             rest.first(std::min(bytes, rest.size())));
}

LocalRegions::Pointer LocalRegions::withdraw(Location start, std::span<const Interval> parts) {
  RegionMap<Pointer> added;
  for (const Interval& part : parts) {
    const Location first{start.segment, part.start};
    added[{first.segment, first.offset}] =
        make(first, {addresses_.local(first), part.size()}, MemoryAccess::kAll);
  }
  const std::lock_guard lock(mutex_);
  Pointer region = std::move(regions_.extract({start.segment, start.offset}).mapped());
  regions_.merge(added);
  return region;
}

LocalRegions::Pointer LocalRegions::temporary(std::span<const std::byte> memory,
                                              MemoryAccess access) {
  return make({}, memory, access);
}

}  // namespace pgas::net
