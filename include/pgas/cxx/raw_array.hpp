// Memory for a table, with no objects in it yet.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <memory>
#include <new>

namespace pgas::detail {

struct FreeMemory {
  void operator()(void* memory) const noexcept { std::free(memory); }
};

template <class T>
using RawArray = std::unique_ptr<T, FreeMemory>;

// A large one asks for huge pages, without which nearly every lookup would miss the TLB.
template <class T>
RawArray<T> make_raw_array(size_t count) {
  constexpr size_t kHugePage = size_t{2} << 20;
  const size_t bytes = count * sizeof(T);
  const bool is_large = bytes >= kHugePage;
  void* memory = nullptr;
  if (posix_memalign(&memory, std::max(alignof(T), is_large ? kHugePage : 64), bytes) != 0) {
    throw std::bad_alloc();
  }
  if (is_large) madvise(memory, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  return RawArray<T>(static_cast<T*>(memory));
}

}  // namespace pgas::detail
