#include "net/regions.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace pgas::net {
namespace {

Extent extent_of(Location start, std::span<const std::byte> memory) noexcept {
  return {start, memory.size(), reinterpret_cast<uintptr_t>(memory.data())};
}

}  // namespace

// If two threads register the same memory at once, the first registration stays.
LocalRegions::Pointer LocalRegions::add(Location start, std::span<std::byte> memory) {
  const auto added = std::make_shared<LocalRegion>(
      extent_of(start, memory), adapter_.register_memory(memory, MemoryAccess::kAll));
  const std::lock_guard lock(mutex_);
  return regions_.emplace(std::pair(start.segment, start.offset), added).first->second;
}

LocalRegions::Pointer LocalRegions::find_or_add(Location where) {
  {
    const std::lock_guard lock(mutex_);
    const Pointer* known = entry_before(regions_, where);
    if (known != nullptr && (*known)->holds(where)) return *known;
  }
  if (where.segment >= Segment::kLocal) throw Error("a buffer was unregistered while in use");
  const size_t bytes = where.segment == Segment::kLibrary ? 256 * kKiB : 4 * kMiB;
  const std::span mapped = addresses_.mapped_around(where);
  const auto offset = static_cast<size_t>(addresses_.local(where) - mapped.data());
  const std::span rest = mapped.subspan(round_down(offset, bytes));
  return add({where.segment, where.offset - offset % bytes},
             rest.first(std::min(bytes, rest.size())));
}

LocalRegions::Pointer LocalRegions::withdraw(Location start) {
  const std::lock_guard lock(mutex_);
  Pointer region = std::move(regions_.extract({start.segment, start.offset}).mapped());
  region->withdrawn = true;
  return region;
}

LocalRegions::Pointer LocalRegions::temporary(std::span<const std::byte> memory,
                                              MemoryAccess access) {
  return std::make_shared<LocalRegion>(extent_of({}, memory),
                                       adapter_.register_memory(memory, access));
}

}  // namespace pgas::net
