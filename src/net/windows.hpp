// A window is a range of a segment that is registered with an adapter.
#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "core/error.hpp"
#include "memory/address_map.hpp"

namespace pgas::net {

struct Extent {
  Location start;
  size_t bytes;
  uint64_t address;  // In its owner's process.

  static Extent of(Location start, std::span<std::byte> memory) noexcept {
    return {start, memory.size(), reinterpret_cast<uintptr_t>(memory.data())};
  }

  bool holds(Location where) const noexcept {
    return where.segment == start.segment && where.offset - start.offset < bytes;
  }
  uint64_t address_of(Location where) const noexcept {
    return address + (where.offset - start.offset);
  }
  size_t bytes_from(Location where) const noexcept { return bytes - (where.offset - start.offset); }
};

// What it means to the program if memory cannot be registered.
constexpr const char* without_a_window_in(Segment segment) noexcept {
  if (segment == Segment::kRegistered) return "a buffer cannot be registered";
  return segment == Segment::kLocal ? "the local heap cannot grow"
                                    : "the symmetric heap cannot grow";
}

// An extent with its keys for each of a PE's windows, found by any location within it.
template <class Window>
class WindowTable {
 public:
  const Window* find(Location where) noexcept {
    if (latest_ != nullptr && latest_->holds(where)) [[likely]]
      return latest_;
    const auto after = windows_.upper_bound({where.segment, where.offset});
    if (after == windows_.begin() || !std::prev(after)->second.holds(where)) return nullptr;
    return latest_ = &std::prev(after)->second;
  }

  const Window& add(Window window) {
    const std::pair start(window.start.segment, window.start.offset);
    return windows_.insert_or_assign(start, std::move(window)).first->second;
  }

  // There is one that starts there.
  Window remove(Location start) {
    latest_ = nullptr;
    return std::move(windows_.extract({start.segment, start.offset}).mapped());
  }

  // For this PE's own windows. The heaps' are added as they grow. The other segments are mostly
  // untouched, and registering pins, so each part of them waits until it is first used.
  template <class Open>
  const Window& find_or_open(Location where, const AddressMap& addresses, Open open) {
    if (const Window* known = find(where)) return *known;
    if (where.segment >= Segment::kLocal) throw Error("a buffer was unregistered while in use");
    const size_t bytes = where.segment == Segment::kLibrary ? 256 * kKiB : 4 * kMiB;
    const std::span mapped = addresses.mapped_around(where);
    const auto offset = static_cast<size_t>(addresses.local(where) - mapped.data());
    const std::span rest = mapped.subspan(round_down(offset, bytes));
    return add(open(Location{where.segment, where.offset - offset % bytes},
                    rest.first(std::min(bytes, rest.size()))));
  }

 private:
  std::map<std::pair<Segment, size_t>, Window> windows_;
  const Window* latest_ = nullptr;
};

}  // namespace pgas::net
