#include "core/mapping.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>

#include "core/bytes.hpp"
#include "core/error.hpp"

namespace pgas {
namespace {

constexpr int kReadWrite = PROT_READ | PROT_WRITE;

std::span<std::byte> map(void* at, size_t bytes, int protection, int flags, int descriptor = -1,
                         size_t offset = 0) {
  void* start =
      mmap(at, bytes, protection, flags | MAP_NORESERVE, descriptor, static_cast<off_t>(offset));
  if (start == MAP_FAILED) {
    throw Error("cannot map {} bytes: {}; check `ulimit -v` and SHMEM_SYMMETRIC_SIZE", bytes,
                describe_errno(errno));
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

void Mapping::move_over(void* address) && {
  if (mremap(data(), size(), size(), MREMAP_MAYMOVE | MREMAP_FIXED, address) == MAP_FAILED) {
    throw_errno("move pages");
  }
  range_ = {};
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

void include_in_core_dumps(std::span<std::byte> range, bool include) noexcept {
  madvise(range.data(), range.size(), include ? MADV_DODUMP : MADV_DONTDUMP);
}

}  // namespace pgas
