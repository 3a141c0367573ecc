// A pack is many small operations for one PE, which travel as a single message. Each is a record:
// a word that says what and where, and then its data. If some of them fetch, one reply has all the
// results, in order.
#pragma once

#include <chrono>
#include <cstring>
#include <memory>
#include <span>
#include <utility>

#include "core/atomic.hpp"
#include "core/bytes.hpp"
#include "core/progress/request.hpp"
#include "core/strided.hpp"
#include "memory/address_map.hpp"
#include "memory/registry.hpp"

namespace pgas::net {

// The first word of a record.
class RecordHead {
 public:
  enum class Kind : uint8_t {
    kPut,      // The data follows.
    kGet,      // Nothing follows.
    kUpdate,   // An atomic that fetches nothing. Its operand follows.
    kFetch,    // An atomic that fetches. Its operand and its expected value follow.
    kPutRow,   // The number of blocks and their step follow, and then the data.
    kGetRow,   // The number of blocks and their step follow.
    kForward,  // The next record is for the neighbour whose number is the offset.
  };

  static constexpr size_t kMostBytes = 512;

  explicit RecordHead(uint64_t word) noexcept : word_(word) {}
  RecordHead(Kind kind, Location where, size_t bytes) noexcept
      : word_(where.offset | static_cast<uint64_t>(where.segment) << kSegmentShift |
              static_cast<uint64_t>(kind) << kKindShift | bytes << kDetailShift) {}
  RecordHead(Kind kind, Location where, const Atomic& atomic) noexcept
      : RecordHead(kind, where, static_cast<size_t>(atomic.op) << 4 | atomic.bytes) {}

  uint64_t word() const noexcept { return word_; }
  Kind kind() const noexcept { return static_cast<Kind>(word_ >> kKindShift & 15); }
  Location where() const noexcept {
    return {static_cast<Segment>(word_ >> kSegmentShift & 7), word_ % (1UL << kSegmentShift)};
  }
  size_t bytes() const noexcept { return word_ >> kDetailShift; }  // Of the data, or of a block.
  Atomic atomic(uint64_t operand, uint64_t expected) const noexcept {
    return {static_cast<AtomicOp>(bytes() >> 4), static_cast<uint8_t>(bytes() & 15), false, operand,
            expected};
  }

 private:
  static constexpr int kSegmentShift = 47;
  static constexpr int kKindShift = 50;
  static constexpr int kDetailShift = 54;
  static_assert(Registry::kOffsets <= 1UL << kSegmentShift && kSegmentCount <= 8 &&
                kMostBytes < 1UL << (64 - kDetailShift));

  uint64_t word_;
};

// What a record takes of a pack.
struct Room {
  size_t bytes;
  size_t reply_bytes = 0;
};

// Records grow from the front of its buffer. The places for their results, which stay with the
// sender, grow from the back.
class Pack {
 public:
  static constexpr size_t kWord = sizeof(uint64_t);

  explicit Pack(size_t capacity)
      : buffer_(std::make_unique_for_overwrite<std::byte[]>(capacity)), capacity_(capacity) {}

  size_t capacity() const noexcept { return capacity_; }
  size_t record_count() const noexcept { return record_count_; }
  size_t reply_bytes() const noexcept { return reply_bytes_; }
  std::span<const std::byte> records() const noexcept { return {buffer_.get(), front_}; }
  // The least capacity that would do.
  size_t used() const noexcept { return std::max(capacity_ - free_bytes(), reply_bytes_); }

  // A pack completes at most one request. Records with none may join any pack.
  [[gnu::always_inline]] bool takes(Room room, const Request* of) const noexcept {
    return room.bytes <= free_bytes() &&
           (room.reply_bytes == 0 || room.reply_bytes <= capacity_ - reply_bytes_) &&
           (of == nullptr || of == request);
  }

  void clear() noexcept;
  void take_over_from(const Pack& smaller) noexcept;

  // ---- For writing a record, once takes() has said that it fits ----

  [[gnu::always_inline]] std::byte* append(std::initializer_list<uint64_t> words,
                                           size_t data_bytes = 0) noexcept {
    std::byte* next = front_;
    front_ += words.size() * kWord + round_up(data_bytes, kWord);
    // Padding would carry stale bytes of this process to another host.
    if (data_bytes % kWord != 0) std::memset(front_ - kWord, 0, kWord);
    for (const uint64_t word : words) std::memcpy(std::exchange(next, next + kWord), &word, kWord);
    return next;
  }
  [[gnu::always_inline]] void expect(std::byte* dest, size_t bytes) noexcept {
    note(reinterpret_cast<uintptr_t>(dest));
    reply_bytes_ += bytes;
  }
  [[gnu::always_inline]] void note(uint64_t word) noexcept {
    std::memcpy(back_ -= kWord, &word, kWord);
  }
  [[gnu::always_inline]] void count_record() noexcept { ++record_count_; }

  // ---- In pack.cpp ----

  // The target's side: executes another PE's records in order, and writes their results to `reply`.
  static void apply(const AddressMap& addresses, int sender, std::span<const std::byte> records,
                    std::byte* reply);
  // The sender's side: copies the results to their places.
  void land(std::span<const std::byte> reply) const noexcept;

  // ---- What the worker keeps with it ----

  Request* request = nullptr;
  uint64_t epoch = 0;                         // Of its first record.
  std::chrono::steady_clock::time_point due;  // When it must leave. Zero if it is not held.
  bool is_routed = false;                     // Some records are for the receiver's neighbours.

 private:
  size_t free_bytes() const noexcept { return static_cast<size_t>(back_ - front_); }

  std::byte* front_ = nullptr;
  std::byte* back_ = nullptr;
  size_t reply_bytes_ = 0;
  size_t record_count_ = 0;
  std::unique_ptr<std::byte[]> buffer_;
  size_t capacity_;
};

// ---- The records. Each says how much data it moves at a time, and whether it has an atomic that
// may be the adapter's to execute. ----

struct PutRecord {
  Location where;
  std::span<const std::byte> data;

  static bool has_standard_atomic() noexcept { return false; }
  size_t block_bytes() const noexcept { return data.size(); }
  Room room() const noexcept { return {Pack::kWord + round_up(data.size(), Pack::kWord)}; }
  [[gnu::always_inline]] void write(Pack& pack) const noexcept {
    const RecordHead head(RecordHead::Kind::kPut, where, data.size());
    copy_once(pack.append({head.word()}, data.size()), data);
  }
};

struct GetRecord {
  Location where;
  std::span<std::byte> dest;

  static bool has_standard_atomic() noexcept { return false; }
  size_t block_bytes() const noexcept { return dest.size(); }
  Room room() const noexcept { return {2 * Pack::kWord, dest.size()}; }
  [[gnu::always_inline]] void write(Pack& pack) const noexcept {
    pack.append({RecordHead(RecordHead::Kind::kGet, where, dest.size()).word()});
    pack.expect(dest.data(), dest.size());
  }
};

struct AtomicRecord {
  Location where;
  Atomic atomic;
  void* fetched = nullptr;  // A compare-and-swap always fetches.

  bool has_standard_atomic() const noexcept { return !atomic.needs_cpu; }
  static size_t block_bytes() noexcept { return 0; }
  Room room() const noexcept {
    return fetched != nullptr ? Room{4 * Pack::kWord, atomic.bytes} : Room{2 * Pack::kWord};
  }
  [[gnu::always_inline]] void write(Pack& pack) const noexcept {
    if (fetched == nullptr) {
      pack.append({RecordHead(RecordHead::Kind::kUpdate, where, atomic).word(), atomic.operand});
      return;
    }
    const RecordHead head(RecordHead::Kind::kFetch, where, atomic);
    pack.append({head.word(), atomic.operand, atomic.expected});
    pack.expect(static_cast<std::byte*>(fetched), atomic.bytes);
  }
};

// The order of a pack is all that a signal needs to follow its data.
struct SignalRecord {
  PutRecord put;  // It may have no data.
  AtomicRecord signal;

  static bool has_standard_atomic() noexcept { return true; }
  size_t block_bytes() const noexcept { return put.block_bytes(); }
  Room room() const noexcept { return {put.room().bytes + signal.room().bytes}; }
  [[gnu::always_inline]] void write(Pack& pack) const noexcept {
    if (!put.data.empty()) put.write(pack);
    signal.write(pack);
  }
};

// Evenly spaced blocks, which travel with no gaps. The remote step is not backwards.
struct RowRecord {
  static constexpr size_t kOverhead = 6 * Pack::kWord;  // At most.

  bool is_put;
  Location where;
  std::byte* local;
  Strides shape;

  static bool has_standard_atomic() noexcept { return false; }
  size_t block_bytes() const noexcept { return shape.block_bytes; }
  Room room() const noexcept {
    const size_t data = shape.blocks * shape.block_bytes;
    return is_put ? Room{3 * Pack::kWord + round_up(data, Pack::kWord)}
                  : Room{5 * Pack::kWord, data};
  }
  void write(Pack& pack) const noexcept;
};

}  // namespace pgas::net
