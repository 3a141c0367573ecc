// What the drivers of two PEs tell each other, by way of the bootstrap and the engine.
#pragma once

#include <rdma/fabric.h>

#include <array>
#include <cstdint>
#include <span>

#include "bootstrap/bootstrap.hpp"

namespace pgas::ofi {

// A PE's address, and each packed key, is an array with an entry for each worker.
template <class Entry>
Entry entry_for(int worker, std::span<const std::byte> all, int pe) {
  const size_t start = std::min(static_cast<size_t>(worker) * sizeof(Entry), all.size());
  return published_as<Entry>(all.subspan(start, std::min(sizeof(Entry), all.size() - start)), pe);
}

struct WorkerAddress {
  uint64_t secret;
  uint64_t sentinel_port;  // 0 if the name is no IP address.
  std::array<std::byte, FI_NAME_MAX> name;
};

struct PackedKey {
  uint64_t key;
  uint64_t base;  // The region's address, for a provider that takes offsets.
};

}  // namespace pgas::ofi
