#include "am/mailbox/record_queue.hpp"

#include <algorithm>

namespace pgas::am {

static_assert(__STDCPP_DEFAULT_NEW_ALIGNMENT__ >= kRecordGrain);

void RecordQueue::make_room(size_t bytes) {
  const size_t kept = this->bytes();
  const std::byte* first = storage_.get() + front_;
  // Sliding the records to the front pays only if it frees as many bytes as it moves.
  if (front_ >= kept && kept + bytes <= capacity_) {
    std::copy_n(first, kept, storage_.get());
  } else {
    const size_t capacity = std::bit_ceil(std::max(2 * kept, kept + bytes));
    auto larger = std::make_unique_for_overwrite<std::byte[]>(capacity);
    std::copy_n(first, kept, larger.get());
    storage_ = std::move(larger);
    capacity_ = capacity;
  }
  front_ = 0;
  back_ = kept;
}

}  // namespace pgas::am
