#pragma once

#include <map>
#include <span>
#include <utility>

#include "core/address_map.hpp"
#include "net/verbs/device.hpp"

namespace pgas::verbs {

// Something for each of a PE's windows, found by any location within it.
template <class Entry>
class WindowTable {
 public:
  const Entry* find(Location where) const noexcept {
    auto after = entries_.upper_bound({where.segment, where.offset});
    if (after == entries_.begin()) return nullptr;
    const Entry& entry = (--after)->second;
    return entry.holds(where) ? &entry : nullptr;
  }

  const Entry& add(Entry entry) {
    const std::pair start(entry.start.segment, entry.start.offset);
    return entries_.insert_or_assign(start, std::move(entry)).first->second;
  }

 private:
  std::map<std::pair<Segment, size_t>, Entry> entries_;
};

struct OwnWindow : Window {
  Registration registration;
};

// This PE's registered symmetric memory. The heap is registered as it grows. The other segments are
// mostly untouched, and registering pins, so each part of them waits until it is first used.
class OwnWindows {
 public:
  OwnWindows(const Device& device, const AddressMap& addresses) noexcept
      : device_(device), addresses_(addresses) {}

  // Throws if the memory cannot be registered. This is slow, and needs no lock.
  OwnWindow open(Location start, std::span<std::byte> memory) const;
  const OwnWindow& add(OwnWindow window) { return table_.add(std::move(window)); }

  const OwnWindow& at(Location where);

 private:
  const Device& device_;
  const AddressMap& addresses_;
  WindowTable<OwnWindow> table_;
};

}  // namespace pgas::verbs
