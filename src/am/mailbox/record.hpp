// The format of a mailbox record: a Head, the program's header, then the payload or a description
// of the payload. Each part starts on a multiple of 16 bytes.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "core/bytes.hpp"

namespace pgas::am {

using Bytes = std::span<const std::byte>;

inline constexpr size_t kRecordGrain = 16;
inline constexpr size_t kLargestHeader = 128;

// Never zero, so that a receiver can tell a record from an empty part of the ring.
enum class Kind : uint8_t {
  kActive = 1,
  kActiveRts,  // The body is a ReadyToSend.
  kTagged,
  kTaggedRts,
  kPiece,  // Part of a rendezvous payload that the receiver could not read. The key is a FIN slot.
};

struct Head {
  // The first word, which is written last.
  struct Shape {
    uint32_t body_bytes;
    uint16_t channel;
    Kind kind;
    uint8_t header_bytes;
  } shape;
  uint64_t key;  // The handler's id, or the tag.

  size_t body_offset() const noexcept {
    return sizeof(Head) + round_up(shape.header_bytes, kRecordGrain);
  }
  size_t size() const noexcept { return body_offset() + round_up(shape.body_bytes, kRecordGrain); }
};

// A view of a record that is stored in a ring or a queue.
class Record {
 public:
  explicit Record(const std::byte* start) noexcept : start_(start) {}

  const Head& head() const noexcept { return *reinterpret_cast<const Head*>(start_); }
  Kind kind() const noexcept { return head().shape.kind; }
  Bytes header() const noexcept { return {start_ + sizeof(Head), head().shape.header_bytes}; }
  Bytes body() const noexcept { return {start_ + head().body_offset(), head().shape.body_bytes}; }
  Bytes whole() const noexcept { return {start_, head().size()}; }

  template <class T>
  const T& body_as() const noexcept {
    return *reinterpret_cast<const T*>(body().data());
  }

 private:
  const std::byte* start_;
};

// Up to this size, a call to memcpy would cost as much as all the rest of a send.
inline constexpr size_t kShortCopy = 32;

[[gnu::always_inline]] inline void copy_bytes(std::byte* dest, Bytes source) noexcept {
  const size_t bytes = source.size();
  const auto copy_both_ends = [&](size_t part) __attribute__((always_inline)) {
    std::memcpy(dest, source.data(), part);
    std::memcpy(dest + bytes - part, source.data() + bytes - part, part);
  };
  if (bytes == 0) return;
  if (bytes > kShortCopy) {
    std::memcpy(dest, source.data(), bytes);
  } else if (bytes >= 8) {
    bytes > 16 ? copy_both_ends(16) : copy_both_ends(8);
  } else if (bytes >= 2) {
    bytes >= 4 ? copy_both_ends(4) : copy_both_ends(2);
  } else {
    *dest = source.front();
  }
}

// A record that is yet to be written. `header` and `body` point into the caller's memory.
struct SendDescriptor {
  Kind kind;
  uint16_t channel;
  uint64_t key;
  Bytes header;
  Bytes body;

  static SendDescriptor of(Record record) noexcept {
    const Head& head = record.head();
    return {head.shape.kind, head.shape.channel, head.key, record.header(), record.body()};
  }

  Head head() const noexcept {
    return {
        {static_cast<uint32_t>(body.size()), channel, kind, static_cast<uint8_t>(header.size())},
        key};
  }
  size_t size() const noexcept { return head().size(); }

  // Writes all but the record's first word, which it returns for the caller to store last.
  [[gnu::always_inline]] uint64_t write_rest(std::byte* start) const noexcept {
    const Head whole = head();
    std::memcpy(start + offsetof(Head, key), &key, sizeof key);
    copy_bytes(start + sizeof(Head), header);
    copy_bytes(start + whole.body_offset(), body);
    return std::bit_cast<uint64_t>(whole.shape);
  }

  [[gnu::always_inline]] void write(std::byte* start) const noexcept {
    const uint64_t first_word = write_rest(start);
    std::memcpy(start, &first_word, sizeof first_word);
  }
};

}  // namespace pgas::am
