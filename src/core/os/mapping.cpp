#include "core/os/mapping.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>

#include "core/bytes.hpp"
#include "core/error.hpp"
#include "core/os/limits.hpp"

namespace pgas {
namespace {

constexpr int kReadWrite = PROT_READ | PROT_WRITE;

std::span<std::byte> map(void* at, size_t bytes, int protection, int flags, int descriptor = -1,
                         size_t offset = 0) {
  void* start =
      mmap(at, bytes, protection, flags | MAP_NORESERVE, descriptor, static_cast<off_t>(offset));
  if (start == MAP_FAILED) {
    if (errno != ENOMEM) throw_errno(fmt::format("map {} bytes", bytes));
    throw Error("cannot map {} bytes: {}{}", bytes, explain_mapping_limit(),
                descriptor < 0 && protection != PROT_NONE ? "" : "; or lower SHMEM_SYMMETRIC_SIZE");
  }
  return {static_cast<std::byte*>(start), bytes};
}

void unmap(std::span<std::byte> range) noexcept {
  if (!range.empty()) munmap(range.data(), range.size());
}

std::span<std::byte> reserve_aligned(size_t bytes, size_t alignment, size_t anchor) {
  const auto room = map(nullptr, bytes + alignment, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS);
  const uintptr_t anchor_address = reinterpret_cast<uintptr_t>(room.data()) + anchor;
  const size_t skip = round_up(anchor_address, alignment) - anchor_address;
  unmap(room.first(skip));
  unmap(room.subspan(skip + bytes));
  return room.subspan(skip, bytes);
}

}  // namespace

size_t page_size() noexcept { return static_cast<size_t>(getpagesize()); }

Mapping::~Mapping() { unmap(range_); }

Mapping Mapping::anonymous(size_t bytes) {
  return Mapping(map(nullptr, bytes, kReadWrite, MAP_PRIVATE | MAP_ANONYMOUS));
}

Mapping Mapping::shared(const File& file, size_t alignment, size_t anchor) {
  const size_t bytes = round_up(file.size(), page_size());
  Mapping mapping;
  if (alignment <= page_size()) {
    mapping.range_ = map(nullptr, bytes, kReadWrite, MAP_SHARED, file.get());
  } else {
    mapping.range_ = reserve_aligned(bytes, alignment, anchor);
    map_over(mapping.range_, file, 0, Sharing::kShared);
  }
  include_in_core_dumps(mapping.range_, false);
  return mapping;
}

void map_over(std::span<std::byte> range, const File& file, size_t offset, Sharing sharing) {
  const int flags = MAP_FIXED | (sharing == Sharing::kShared ? MAP_SHARED : MAP_PRIVATE);
  map(range.data(), range.size(), kReadWrite, flags, file.get(), offset);
}

bool try_populate(std::span<std::byte> range) noexcept {
  constexpr int kPopulateWrite = 23;  // From Linux 5.14 on, and not in all headers.
  if (madvise(nullptr, 0, kPopulateWrite) != 0) return true;
  const size_t lead = reinterpret_cast<uintptr_t>(range.data()) % page_size();
  return madvise(range.data() - lead, lead + range.size(), kPopulateWrite) == 0;
}

// Not fallocate: an MPI that caches registrations of this memory intercepts only madvise.
bool discard_pages(std::span<std::byte> pages) noexcept {
  return madvise(pages.data(), pages.size(), MADV_REMOVE) == 0;
}

void zero_without_faults(std::span<std::byte> range) noexcept {
  const size_t page = page_size();
  const auto start = reinterpret_cast<uintptr_t>(range.data());
  const size_t head = std::min(range.size(), round_up(start, page) - start);
  std::span pages = range.subspan(head, round_down(range.size() - head, page));
  std::ranges::fill(range.first(head), std::byte{});
  std::ranges::fill(range.subspan(head + pages.size()), std::byte{});

  for (std::array<unsigned char, 4096> states{}; !pages.empty();) {
    const size_t count = std::min(states.size(), pages.size() / page);
    if (mincore(pages.data(), count * page, states.data()) != 0) states.fill(1);
    for (size_t first = 0, end = 0; first < count; first = end) {
      const int resident = states[first] & 1;
      while (end < count && (states[end] & 1) == resident) ++end;
      const std::span run = pages.subspan(first * page, (end - first) * page);
      // A page that is not resident may be a hole, or may be in swap.
      if (resident != 0 || !discard_pages(run)) std::ranges::fill(run, std::byte{});
    }
    pages = pages.subspan(count * page);
  }
}

void collapse_into_huge_pages(std::span<std::byte> pages) noexcept {
  constexpr int kCollapse = 25;  // MADV_COLLAPSE, which older headers lack.
  madvise(pages.data(), pages.size(), kCollapse);
}

void fill_with_huge_pages(std::span<std::byte> pages) noexcept {
  for (size_t offset = 0; offset < pages.size(); offset += kHugePage) {
    try_populate(pages.subspan(offset, 1));
    collapse_into_huge_pages(pages.subspan(offset, kHugePage));
  }
}

void forbid_access(std::span<std::byte> pages) noexcept {
  mprotect(pages.data(), pages.size(), PROT_NONE);
}

void include_in_core_dumps(std::span<std::byte> range, bool include) noexcept {
  madvise(range.data(), range.size(), include ? MADV_DODUMP : MADV_DONTDUMP);
}

}  // namespace pgas
