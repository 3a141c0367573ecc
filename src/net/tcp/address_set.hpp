#pragma once

#include <array>
#include <span>

#include "core/os/ip.hpp"

namespace pgas {

// The addresses of a job's hosts, in a fixed size. If there are too many, those that are closest
// together are replaced by the smallest subnet that holds them.
class AddressSet {
 public:
  static constexpr size_t kMostPrefixes = 128;

  std::span<const IpPrefix> prefixes() const noexcept { return {prefixes_.data(), count_}; }

  bool holds(const IpAddress& address) const noexcept;

  void add(std::span<const IpPrefix> more);

 private:
  size_t count_ = 0;
  std::array<IpPrefix, kMostPrefixes> prefixes_{};  // In order, and none holds another.
};

}  // namespace pgas
