// Keeps the allocator off the path of a future or a coroutine.
#pragma once

#include <array>
#include <cstddef>
#include <new>
#include <utility>

namespace pgas::detail {

// Objects of a derived class reuse the memory of those that this thread has deleted.
class Recycled {
 public:
  static void* operator new(size_t bytes) {
    if (bytes > kLargest) return ::operator new(bytes);
    Shelf& shelf = shelf_for(bytes);
    if (shelf.top == nullptr) return fresh_block(bytes);
    --shelf.blocks;
    return std::exchange(shelf.top, shelf.top->below);
  }

  static void operator delete(void* block, size_t bytes) noexcept {
    if (bytes > kLargest || shelf_for(bytes).blocks >= store().blocks_per_shelf) {
      return release(block);
    }
    Shelf& shelf = shelf_for(bytes);
    ++shelf.blocks;
    shelf.top = ::new (block) Block{shelf.top};
  }

  static void* operator new(size_t bytes, std::align_val_t alignment) {
    return ::operator new(bytes, alignment);
  }
  static void operator delete(void* block, std::align_val_t alignment) noexcept {
    ::operator delete(block, alignment);
  }

 private:
  static constexpr size_t kGrain = 64;
  static constexpr size_t kLargest = 1024;
  static constexpr size_t kBlocksPerShelf = 1024;

  struct Block {
    Block* below;
  };
  struct Shelf {
    Block* top;
    size_t blocks;
  };
  struct Store {
    std::array<Shelf, kLargest / kGrain> shelves;
    size_t blocks_per_shelf;  // Zero unless a Keeper will free them.
  };

  // Frees the thread's blocks when it ends. Store itself has no destructor, so that it needs no
  // initialization guard and stays usable after the thread's destructors have run.
  struct Keeper {
    Keeper() noexcept { store().blocks_per_shelf = kBlocksPerShelf; }
    ~Keeper() {
      for (Shelf shelf : std::exchange(store(), {}).shelves) {
        while (shelf.top != nullptr) release(std::exchange(shelf.top, shelf.top->below));
      }
    }
  };

  static Store& store() noexcept {
    static constinit thread_local Store own{};
    return own;
  }
  static Shelf& shelf_for(size_t bytes) noexcept { return store().shelves[(bytes - 1) / kGrain]; }

  [[gnu::noinline]] static void* fresh_block(size_t bytes) {
    static thread_local const Keeper keeper;
    return ::operator new((bytes + kGrain - 1) / kGrain * kGrain);
  }
  [[gnu::noinline]] static void release(void* block) noexcept { ::operator delete(block); }
};

}  // namespace pgas::detail
