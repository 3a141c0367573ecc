#include "memory/address_map.hpp"

#include "core/error.hpp"
#include "memory/portable_address.hpp"
#include "memory/registry.hpp"

namespace pgas {

std::optional<Location> AddressMap::find_in_image_parts(const void* address, size_t bytes,
                                                        Access access) const noexcept {
  for (const auto& [segment, pages] : image_parts_) {
    const size_t offset =
        reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(pages.data());
    if (!lies_within(offset, bytes, pages.size())) continue;
    if (segment == Segment::kConstants && access == Access::kWrite) break;
    return Location{segment, region(segment).offset_of(address)};
  }
  return std::nullopt;
}

std::span<std::byte> AddressMap::mapped_around(Location where) const noexcept {
  const std::byte* address = local(where);
  for (const auto& [segment, pages] : image_parts_) {
    if (address >= pages.data() && address < pages.data() + pages.size()) return pages;
  }
  return own(where.segment);
}

std::optional<Location> AddressMap::find_own(const void* address, size_t bytes) const {
  if (const Region& in = region(Segment::kLocal); in.holds(address, bytes)) {
    return Location{Segment::kLocal, in.offset_of(address)};
  }
  const auto offset = registry_ != nullptr ? registry_->offset_of(address, bytes) : std::nullopt;
  if (!offset) return std::nullopt;
  return Location{Segment::kRegistered, *offset};
}

bool AddressMap::may_hold(Location where, size_t bytes, Access access) const noexcept {
  if (is_in_the_executable(where.segment)) {
    const auto found = find(local(where), bytes, access);
    return found && found->segment == where.segment;
  }
  size_t limit = own(where.segment).size();
  if (where.segment == Segment::kLocal) limit = local_capacity_;
  if (where.segment == Segment::kRegistered) limit = Registry::kOffsets;
  return lies_within(where.offset, bytes, limit);
}

std::byte* AddressMap::try_serve_own(Location where, size_t bytes) const {
  if (where.segment == Segment::kRegistered) return registry_->at(where.offset, bytes);
  return lies_within(where.offset, bytes, own(where.segment).size()) ? local(where) : nullptr;
}

void AddressMap::refuse_peer(int peer, Location where) {
  throw Error("PE {} has accessed {}, which is not within memory that this PE has {}", peer,
              portable::address_of(where),
              where.segment == Segment::kRegistered ? "registered" : "allocated");
}

void AddressMap::refuse(const char* argument, const void* address, size_t bytes) const {
  if (find(address, bytes, Access::kRead)) {
    throw Error("{} {} is read-only", argument, address);
  }
  if (find(address, 1, Access::kRead)) {
    throw Error("{} {} with {} bytes runs past the end of symmetric memory", argument, address,
                bytes);
  }
  if (portable::location_of(address)) {
    throw Error("{} {} is a portable address, which is only for puts, gets, atomics and signals",
                argument, address);
  }
  if (find_own(address, 1)) {
    throw Error("{} {} is not symmetric: other PEs reach it through shmemx_portable_address",
                argument, address);
  }
  throw Error("{} {} is not symmetric: it is neither in the symmetric heap nor a global variable",
              argument, address);
}

}  // namespace pgas
