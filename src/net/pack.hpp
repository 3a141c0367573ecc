#pragma once

#include <array>
#include <chrono>
#include <cstring>
#include <optional>
#include <span>

#include "core/atomic.hpp"
#include "core/bytes.hpp"
#include "memory/registry.hpp"
#include "memory/segment.hpp"

namespace pgas::net {

// A small put, or an atomic operation that fetches nothing.
struct Update {
  static constexpr size_t kMostBytes = 512;

  Location where;
  std::span<const std::byte> bytes;  // The data, or the operand.
  std::optional<AtomicOp> op{};
};

// Updates for one PE, packed to travel as a single message.
class Pack {
 public:
  static constexpr size_t kBytes = 32 * kKiB;
  // A pack leaves with the program's next poll, or else after about this long.
  static constexpr std::chrono::milliseconds kLongestHold{2};

  std::span<const std::byte> bytes() const noexcept { return {bytes_.data(), used_}; }
  void clear() noexcept { used_ = 0; }

  // Returns false if there is no room.
  bool add(const Update& update) noexcept {
    const size_t size = size_with(update.bytes.size());
    if (size > bytes_.size() - used_) return false;
    const Head head{update.where.offset, static_cast<uint64_t>(update.where.segment),
                    update.op ? static_cast<uint64_t>(*update.op) + 1 : 0, update.bytes.size()};
    std::memcpy(&bytes_[used_], &head, sizeof head);
    copy_once(&bytes_[used_ + sizeof head], update.bytes);
    used_ += size;
    return true;
  }

  // Gives `take` each update in another PE's pack, in order.
  template <class Take>
  static void unpack(std::span<const std::byte> bytes, Take take) {
    for (Head head{}; !bytes.empty(); bytes = bytes.subspan(size_with(head.bytes))) {
      std::memcpy(&head, bytes.data(), sizeof head);
      take(Update{{static_cast<Segment>(head.segment), head.offset},
                  bytes.subspan(sizeof head, head.bytes),
                  head.op != 0 ? std::optional(static_cast<AtomicOp>(head.op - 1)) : std::nullopt});
    }
  }

 private:
  struct Head {
    uint64_t offset : 47;
    uint64_t segment : 3;
    uint64_t op : 4;  // Plus one, or 0 for a put.
    uint64_t bytes : 10;
  };
  static_assert(Update::kMostBytes < 1 << 10 && kSegmentCount <= 1 << 3 &&
                Registry::kOffsets <= size_t{1} << 47);

  static size_t size_with(size_t bytes) noexcept {
    return sizeof(Head) + round_up(bytes, sizeof(Head));
  }

  size_t used_ = 0;
  std::array<std::byte, kBytes> bytes_;
};

}  // namespace pgas::net
