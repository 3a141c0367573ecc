#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "core/os/file.hpp"

namespace pgas {

size_t page_size() noexcept;

// Owns a range of readable and writable address space.
class Mapping {
 public:
  Mapping() = default;
  Mapping(Mapping&& other) noexcept : range_(std::exchange(other.range_, {})) {}
  Mapping& operator=(Mapping other) noexcept {
    std::swap(range_, other.range_);
    return *this;
  }
  ~Mapping();

  static Mapping anonymous(size_t bytes);

  // All of `file`, shared, and left out of core dumps: dumping would fill in its holes.
  // Byte `anchor` of the file lands on a multiple of `alignment`.
  static Mapping shared(const File& file, size_t alignment = 1, size_t anchor = 0);

  std::byte* data() const noexcept { return range_.data(); }
  size_t size() const noexcept { return range_.size(); }
  std::span<std::byte> bytes() const noexcept { return range_; }

  // Gives up the range, which stays mapped.
  void release() noexcept { range_ = {}; }

 private:
  explicit Mapping(std::span<std::byte> range) noexcept : range_(range) {}

  std::span<std::byte> range_;
};

enum class Sharing { kShared, kCopyOnWrite };

// Replaces the pages of `range` with those of `file` from `offset` on.
void map_over(std::span<std::byte> range, const File& file, size_t offset, Sharing sharing);

// Makes the pages present. Returns false if the kernel can tell that they are not all writable.
bool try_populate(std::span<std::byte> range) noexcept;

// These take shared mappings. discard_pages() gives whole pages back to the system, after which
// they read as zeros. zero_without_faults() faults in only the partial pages at the ends of
// `range`.
bool discard_pages(std::span<std::byte> pages) noexcept;
void zero_without_faults(std::span<std::byte> range) noexcept;

// These take whole huge pages of a shared mapping, and do nothing before Linux 6.1. The first turns
// those that are partly resident into huge pages, and the second all of them.
void collapse_into_huge_pages(std::span<std::byte> pages) noexcept;
void fill_with_huge_pages(std::span<std::byte> pages) noexcept;

void forbid_access(std::span<std::byte> pages) noexcept;

void include_in_core_dumps(std::span<std::byte> range, bool include) noexcept;

}  // namespace pgas
