#include "caf/components.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>

namespace pgas::caf {
namespace {

constexpr int kAddressBits = 48;
constexpr uintptr_t kAddressMask = (uintptr_t{1} << kAddressBits) - 1;

// Precedes each block, and keeps the alignment of malloc().
struct Header {
  size_t bytes;
  uintptr_t handle;  // The block's address, below a serial number. It is 0 once the block is free.
};

Header* header_of(void* block) noexcept { return static_cast<Header*>(block) - 1; }

}  // namespace

void* Components::allocate(size_t bytes) noexcept {
  if (bytes > PTRDIFF_MAX) return nullptr;
  // A block of no bytes gets one, so that its address lies within the heap.
  std::byte* memory = heaps_.allocate_local(sizeof(Header) + std::max<size_t>(bytes, 1));
  if (memory == nullptr) return nullptr;
  std::byte* block = memory + sizeof(Header);
  const uintptr_t serial = next_serial_.fetch_add(1, std::memory_order_relaxed);
  new (memory) Header{bytes, serial << kAddressBits | reinterpret_cast<uintptr_t>(block)};
  return block;
}

void* Components::reallocate(void* block, size_t bytes) noexcept {
  if (!owns(block)) return std::realloc(block, bytes);
  void* moved = allocate(bytes);
  // Compiled code does not expect a failure, and ordinary memory is only slower for other images.
  if (moved == nullptr) moved = std::malloc(bytes);
  if (moved == nullptr) return nullptr;
  std::memcpy(moved, block, std::min(bytes, header_of(block)->bytes));
  release(block);
  return moved;
}

void Components::release(void* block) noexcept {
  const std::optional<Location> where = heaps_.locate(block);
  if (!where) return std::free(block);
  // A pointer component may lead into a coarray, which is not the pointer's to free.
  if (abandoned_ || where->heap != Heap::kLocal || !is_live(block)) return;
  header_of(block)->handle = 0;
  shmemx_local_free(header_of(block));
}

uintptr_t Components::handle_of(void* block) noexcept { return header_of(block)->handle; }

void* Components::live_block(uintptr_t handle) const noexcept {
  auto* block = reinterpret_cast<void*>(handle & kAddressMask);
  return is_live(block) && handle_of(block) == handle ? block : nullptr;
}

bool Components::is_live(void* block) const noexcept {
  const auto address = reinterpret_cast<uintptr_t>(block);
  return address % alignof(Header) == 0 && owns(block) && owns(header_of(block)) &&
         (handle_of(block) & kAddressMask) == address;
}

bool Components::owns(const void* block) const noexcept {
  const std::optional<Location> where = heaps_.locate(block);
  return where && where->heap == Heap::kLocal;
}

}  // namespace pgas::caf
