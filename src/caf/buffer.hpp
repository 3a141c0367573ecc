#pragma once

#include <array>
#include <cstddef>
#include <memory>

namespace pgas::caf {

// Uninitialized room for values of any type. A small one needs no allocation.
class Buffer {
 public:
  explicit Buffer(size_t bytes)
      : large_(bytes > kSmall ? std::make_unique_for_overwrite<std::byte[]>(bytes) : nullptr) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() = default;

  std::byte* data() noexcept { return large_ ? large_.get() : small_.data(); }

 private:
  static constexpr size_t kSmall = 1024;

  std::unique_ptr<std::byte[]> large_;
  alignas(std::max_align_t) std::array<std::byte, kSmall> small_;
};

}  // namespace pgas::caf
