#include "memory/registry.hpp"

#include "core/bytes.hpp"
#include "core/error.hpp"

namespace pgas {
namespace {

constexpr size_t kGap = 4 * kKiB;

uintptr_t number_of(const void* address) { return reinterpret_cast<uintptr_t>(address); }

}  // namespace

std::optional<size_t> Registry::reserve(std::span<std::byte> buffer) {
  const std::lock_guard lock(mutex_);
  const size_t offset = round_up(used_, kGap) + kGap + number_of(buffer.data()) % kGap;
  if (offset > kOffsets || buffer.size() > kOffsets - offset) return std::nullopt;
  used_ = offset + buffer.size();
  return offset;
}

void Registry::add(size_t offset, std::span<std::byte> buffer) {
  const std::lock_guard lock(mutex_);
  const uintptr_t start = number_of(buffer.data());
  if (auto last = by_address_.lower_bound(start + buffer.size()); last != by_address_.begin()) {
    if (const auto& [other, range] = *--last; other + range.bytes > start) {
      throw Error("the {} bytes at {:#x} overlap the {} that are registered at {:#x}",
                  buffer.size(), start, range.bytes, other);
    }
  }
  by_address_[start] = {offset, buffer.size()};
  by_offset_[offset] = {start, buffer.size()};
}

std::optional<size_t> Registry::remove(const void* start) {
  const std::lock_guard lock(mutex_);
  const auto removed = by_address_.extract(number_of(start));
  if (!removed) return std::nullopt;
  by_offset_.erase(removed.mapped().counterpart);
  return removed.mapped().counterpart;
}

std::optional<size_t> Registry::offset_of(const void* address, size_t bytes) const {
  return translate(by_address_, number_of(address), bytes);
}

std::byte* Registry::at(size_t offset, size_t bytes) const {
  return reinterpret_cast<std::byte*>(translate(by_offset_, offset, bytes).value_or(0));
}

std::optional<uintptr_t> Registry::translate(const Ranges& ranges, uintptr_t start,
                                             size_t bytes) const {
  if (used_ == 0) return std::nullopt;  // Spares most programs the lock.
  const std::lock_guard lock(mutex_);
  auto after = ranges.upper_bound(start);
  if (after == ranges.begin()) return std::nullopt;
  const auto& [first, range] = *--after;
  if (!lies_within(start - first, bytes, range.bytes)) return std::nullopt;
  return range.counterpart + (start - first);
}

}  // namespace pgas
