#pragma once

#include <span>
#include <utility>

#include "memory/address_map.hpp"
#include "net/verbs/device.hpp"

namespace pgas::verbs {

struct OwnWindow : Window {
  Registration registration;
};

// This PE's registered symmetric memory.
class OwnWindows {
 public:
  OwnWindows(const Device& device, const AddressMap& addresses) noexcept
      : device_(device), addresses_(addresses) {}

  // Throws if the memory cannot be registered. This is slow, and needs no lock.
  OwnWindow open(Location start, std::span<std::byte> memory) const;
  const OwnWindow& add(OwnWindow window) { return table_.add(std::move(window)); }
  void remove(Location start) { table_.remove(start); }

  const OwnWindow& at(Location where);

 private:
  const Device& device_;
  const AddressMap& addresses_;
  net::WindowTable<OwnWindow> table_;
};

}  // namespace pgas::verbs
