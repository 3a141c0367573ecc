#pragma once

#include <memory>

#include "am/mailbox/record.hpp"

namespace pgas::am {

// A FIFO of whole records, stored back to back in private memory. It allocates only to grow.
class RecordQueue {
 public:
  bool empty() const noexcept { return front_ == back_; }
  size_t bytes() const noexcept { return back_ - front_; }
  Record front() const noexcept { return Record(&storage_[front_]); }

  // Returns room for more records at the back. The records already queued may move.
  std::byte* extend(size_t bytes) {
    if (bytes > capacity_ - back_) [[unlikely]]
      make_room(bytes);
    back_ += bytes;
    return &storage_[back_ - bytes];
  }

  void drop(size_t bytes) noexcept {
    front_ += bytes;
    if (empty()) restart();
  }

 private:
  // Storage larger than this is freed once the queue has drained.
  static constexpr size_t kCapacityWorthKeeping = 256 * kKiB;

  void make_room(size_t bytes);

  void restart() noexcept {
    front_ = back_ = 0;
    if (capacity_ > kCapacityWorthKeeping) [[unlikely]]
      *this = {};
  }

  std::unique_ptr<std::byte[]> storage_;
  size_t capacity_ = 0;
  size_t front_ = 0;
  size_t back_ = 0;
};

}  // namespace pgas::am
