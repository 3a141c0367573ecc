#include "caf/gfortran/component_memory.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include "caf/gfortran/entry.hpp"

namespace pgas::caf::gfortran {
namespace {

bool is_static(const void* address) noexcept {
  Dl_info unused;
  return dladdr(address, &unused) != 0;
}

bool is_on_the_stack(const void* address) noexcept {
  thread_local const Range stack = [] {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return Range{0, UINTPTR_MAX};
    void* start = nullptr;
    size_t bytes = 0;
    pthread_attr_getstack(&attributes, &start, &bytes);
    pthread_attr_destroy(&attributes);
    return Range::at(start, bytes);
  }();
  return stack.overlaps(Range::at(address, 1));
}

// A scalar's token is the handle of its block, or kScalar while it has none. An array's is
// kArray plus the number of dimensions that lie before it. Any other value is left over from a
// copy.
constexpr uintptr_t kScalar = 0x7067617363616C01;
constexpr uintptr_t kArray = 0x7067617361727200;

// Up to gfortran 14 the descriptors in some types have a spare dimension, and in others none.
constinit std::atomic<bool> has_seen_spare = false;
constinit std::atomic<bool> has_seen_no_spare = false;

const Descriptor& descriptor_at(void* const* token, size_t dimensions) noexcept {
  return *reinterpret_cast<const Descriptor*>(reinterpret_cast<const std::byte*>(token) -
                                              Descriptor::bytes_for(dimensions));
}

// No bound or stride is large enough to pass for the word that holds a descriptor's rank and type.
// But a spare dimension looks like other components, after which the token may be a scalar's.
const Descriptor* find_descriptor(void* const* token) noexcept {
  const size_t spare = has_seen_spare && !has_seen_no_spare ? 1 : 0;
  for (size_t dimensions = 1; dimensions <= kMaxRank + spare; ++dimensions) {
    const Descriptor& candidate = descriptor_at(token, dimensions);
    const size_t rank = candidate.dimensions().size();
    if (candidate.version == 0 && candidate.attribute == 0 && rank != 0 &&
        (rank == dimensions || rank + spare == dimensions) &&
        candidate.type >= BasicType::kInteger && candidate.type <= BasicType::kUnsigned) {
      return &candidate;
    }
  }
  return nullptr;
}

// The pointer of a scalar is somewhere before its token, and may lead elsewhere by now.
bool is_pointed_to(const void* block, void* const* token) noexcept {
  constexpr size_t kMostBytesSearched = size_t{1} << 20;
  constexpr size_t kSmallestPage = 4096;
  const std::optional<Location> where = image().heaps.locate(token);
  const size_t readable = where ? std::min(where->offset, kMostBytesSearched)
                                : reinterpret_cast<uintptr_t>(token) % kSmallestPage;
  for (size_t back = 1; back <= readable / sizeof *token; ++back) {
    if (*(token - back) == block) return true;
  }
  return false;
}

}  // namespace

bool is_component(void* const* token, const Descriptor& descriptor, size_t bytes) {
  if (image().heaps.locate(token)) return true;
  // Within memory from malloc(), where Fortran allows no coarray. A sanitizer may keep local
  // variables there too, but the bounds of a coarray are not set before it is registered.
  if (is_on_the_stack(token) || is_static(token)) return false;
  return descriptor.rank != 0 &&
         std::max<size_t>(descriptor.size() * descriptor.element_bytes, 1) == bytes;
}

void name_component(void** token, const Descriptor* descriptor) noexcept {
  *token = reinterpret_cast<void*>(kScalar);
  if (descriptor == nullptr) return;
  // A scalar comes with a temporary descriptor, which does not hold the token.
  const size_t rank = descriptor->dimensions().size();
  for (const size_t dimensions : {rank, rank + 1}) {
    if (rank == 0 || &descriptor_at(token, dimensions) != descriptor) continue;
    *token = reinterpret_cast<void*>(kArray + dimensions);
    (dimensions == rank ? has_seen_no_spare : has_seen_spare) = true;
  }
}

void* allocate_component(size_t bytes, void** token, const Descriptor* descriptor) {
  void* block = image().components.allocate(bytes);
  if (block == nullptr) {
    throw Error(Condition::kNoMemory, "there is no memory for a component of {} bytes", bytes);
  }
  name_component(token, descriptor);
  if (reinterpret_cast<uintptr_t>(*token) == kScalar) {
    *token = reinterpret_cast<void*>(Components::handle_of(block));
  }
  return block;
}

// Where there is doubt, the memory is lost rather than freed.
void release_component(void** token) noexcept {
  Components& components = image().components;
  const auto value = reinterpret_cast<uintptr_t>(*token);
  if (value - kArray <= kMaxRank + 1) {
    components.release(descriptor_at(token, value - kArray).data);
  } else if (void* block = components.live_block(value)) {
    if (is_pointed_to(block, token)) components.release(block);
    name_component(token, nullptr);
  } else if (const Descriptor* array = value != kScalar ? find_descriptor(token) : nullptr) {
    components.release(array->data);
  }
}

// Programs are linked with --wrap=free and --wrap=realloc, which send their calls here.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] void __wrap_free(void* block) {
  the_image != nullptr ? image().components.release(block) : std::free(block);
}

extern "C" [[gnu::visibility("default")]] void* __wrap_realloc(void* block, size_t bytes) {
  return the_image != nullptr ? image().components.reallocate(block, bytes)
                              : std::realloc(block, bytes);
}
// NOLINTEND(readability-identifier-naming)

}  // namespace pgas::caf::gfortran
