// Arrays that other PEs can reach: symmetric<T> on all PEs, and buffer<T> on one.
#pragma once

#include <shmemx.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <string>
#include <utility>

#include "lifetime.hpp"
#include "lockstep.hpp"
#include "ptr.hpp"
#include "runtime.hpp"
#include "traffic.hpp"

namespace pgas {
namespace detail {

// This PE's elements, as a contiguous range. `Heap` allocates and releases their block.
template <class T, class Heap>
class Array {
 public:
  Array() = default;
  Array(Array&& other) noexcept : block_(std::exchange(other.block_, {})) {}
  Array& operator=(Array other) noexcept {
    std::swap(block_, other.block_);
    return *this;
  }
  ~Array() {
    if (block_.data != nullptr) block_.heap.release(block_.data);
  }

  size_t size() const noexcept { return block_.size; }
  T* data() noexcept { return block_.data; }
  T* begin() noexcept { return data(); }
  T* end() noexcept { return data() + size(); }
  T& operator[](size_t index) noexcept { return data()[index]; }
  const T* data() const noexcept { return block_.data; }
  const T* begin() const noexcept { return data(); }
  const T* end() const noexcept { return data() + size(); }
  const T& operator[](size_t index) const noexcept { return data()[index]; }

 protected:
  Array(size_t count, const T& value) {
    require_plain_data<T>();
    const size_t bytes = count <= SIZE_MAX / sizeof(T) ? count * sizeof(T) : SIZE_MAX;
    void* memory = Heap::allocate(bytes, std::max(alignof(T), alignof(std::max_align_t)));
    if (count == 0) return;
    if (memory == nullptr) throw std::bad_alloc();
    block_ = {static_cast<T*>(memory), count, shmemx_portable_address(memory), {}};
    std::uninitialized_fill_n(data(), count, value);
  }

  ptr<T> start_on(int pe) const noexcept {
    return block_.data != nullptr ? ptr<T>(Place::of(block_.portable, pe)) : nullptr;
  }

 private:
  struct Block {
    T* data = nullptr;
    size_t size = 0;
    void* portable = nullptr;
    Heap heap;
  };

  Block block_;
};

class SymmetricHeap {
 public:
  static void* allocate(size_t bytes, size_t alignment) {
    Lockstep::meet("pgas::symmetric", "making a symmetric of " + std::to_string(bytes) + " bytes");
    return shmem_align(alignment, bytes);
  }

  void release(void* block) const noexcept {
    if (!lifetime_.ends_in_order()) return;
    const uintptr_t offset = SHMEMX_OFFSET_OF(shmemx_portable_address(block));
    Lockstep::meet("pgas::~symmetric",
                   "destroying the symmetric at offset " + std::to_string(offset));
    shmem_free(block);
  }

 private:
  Lifetime lifetime_;
};

class LocalHeap {
 public:
  static void* allocate(size_t bytes, size_t alignment) noexcept {
    require_job("pgas::buffer");
    return shmemx_local_alloc(bytes, alignment);
  }

  void release(void* block) const noexcept {
    if (lifetime_.job_is_running()) shmemx_local_free(block);
  }

 private:
  Lifetime lifetime_;
};

}  // namespace detail

/// An array of which every PE has its own copy, all of the same size.
///
/// It is a contiguous range of this PE's elements, with `size()`, `data()`, `begin()`, `end()` and
/// `operator[]`. It can be moved but not copied. All PEs must make and destroy it together, and
/// both steps wait as quiesce() does.
///
/// @tparam T A trivially copyable type.
///
/// @code{.cpp}
/// pgas::symmetric<int> slots(2);
/// const pgas::ptr<int> next = slots.on((pgas::my_pe() + 1) % pgas::n_pes());
/// next[1] = 42;
/// pgas::quiesce();
/// assert(slots[1] == 42);
/// @endcode
/// @ingroup cxx
template <class T>
class symmetric : public detail::Array<T, detail::SymmetricHeap> {
 public:
  /// Makes an empty array. This is not collective.
  symmetric() = default;

  /// Makes `count` copies of `value` on each PE. The job ends if the PEs pass different counts.
  /// @throws std::bad_alloc On all PEs, if any of them has no room.
  explicit symmetric(size_t count, const T& value = T()) : symmetric::Array(count, value) {
    detail::Traffic::drain();  // Keeps a fast PE's put from preceding a slow PE's fill.
  }

  /// Returns a pointer to the first element on a PE, or a null pointer if the array is empty.
  /// @param pe A PE of the job. A number that is out of range ends the job.
  ptr<T> on(int pe) const noexcept {
    detail::require_pe("pgas::symmetric::on", pe);
    return this->start_on(pe);
  }
};

/// An array that one PE makes alone, and that all PEs can reach.
///
/// It is a contiguous range of this PE's elements, with `size()`, `data()`, `begin()`, `end()` and
/// `operator[]`. It can be moved but not copied. Its destructor frees the memory at once, so other
/// PEs must have finished with it.
///
/// @tparam T A trivially copyable type.
/// @ingroup cxx
template <class T>
class buffer : public detail::Array<T, detail::LocalHeap> {
 public:
  /// Makes an empty array.
  buffer() = default;

  /// Makes `count` copies of `value`.
  /// @throws std::bad_alloc If there is no room.
  explicit buffer(size_t count, const T& value = T()) : buffer::Array(count, value) {}

  /// Returns a pointer to the first element that any PE can use. It is null if the array is empty.
  ptr<T> global() const noexcept { return this->start_on(my_pe()); }
};

}  // namespace pgas
