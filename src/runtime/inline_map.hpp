#pragma once

#include "core/pe_set.hpp"
#include "memory/address_map.hpp"

namespace pgas {

// While this object lives, it maintains the map that programs built with PGAS_INLINE read.
class InlineMap {
 public:
  InlineMap(const AddressMap& addresses, const PeSet& node) noexcept;
  InlineMap(const InlineMap&) = delete;
  InlineMap& operator=(const InlineMap&) = delete;
  ~InlineMap() { close(); }

  static void resize_heap(size_t bytes) noexcept;
  static void close() noexcept;
};

}  // namespace pgas
