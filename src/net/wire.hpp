// What the engines of two PEs say to each other, apart from RDMA operations.
#pragma once

#include <cstdint>
#include <type_traits>

#include "core/atomic.hpp"
#include "memory/segment.hpp"

namespace pgas::net {

// Starts every message. The target's CPU executes a sender's messages in the order of `sequence`,
// so a reply proves that all earlier messages have been executed too.
struct Header {
  enum class Kind : uint8_t {
    kPut,         // The payload goes to where().
    kCountedPut,  // Likewise, and its length is added to the library segment's 32-bit word at
                  // `first`.
    kNotify,      // The payload goes one word past where(), and then `first` goes to where().
    kGet,         // The reply carries `first` bytes from where().
    kGetExposed,  // The reply carries `first` bytes from the target's address `second`.
    kAtomic,      // atomic() at where(). The reply has the old value in `first`.
    kPack,        // The payload is a Pack's records. The reply carries `first` bytes of results.
    kFlush,       // Only asks for a reply.
    kWake,        // Follows a signal that the adapter has performed, which wakes nobody.
    kReply,       // A long one comes in several messages.
    kKeyWanted,   // For the region that holds where().
    kKey,         // `first` bytes from where() are at the address `second`. The payload is the key.
    kKeyGone,     // The region that starts at where() is being withdrawn. Unless `first` is 0,
                  // a kKeyDropped repeats it once the key is out of use.
    kKeyDropped,
    kRelayCredit,  // The gateway has passed on `first` more of the target's messages.
  };

  static constexpr uint32_t kNoReply = UINT32_MAX;

  static Header of(Kind what, Location where = {}, uint64_t first = 0,
                   uint64_t second = 0) noexcept {
    return {.kind = what,
            .segment = where.segment,
            .offset = where.offset,
            .first = first,
            .second = second};
  }

  static Header of(Location where, const Atomic& atomic) noexcept {
    Header header = of(Kind::kAtomic, where, atomic.operand, atomic.expected);
    header.op = atomic.op;
    header.word_bytes = atomic.bytes;
    return header;
  }

  // The others can wait until their target's program polls or sleeps, or until its engine has work
  // that is stalled.
  bool is_urgent() const noexcept {
    return kind != Kind::kNotify && kind != Kind::kWake && kind != Kind::kReply &&
           kind != Kind::kRelayCredit;
  }

  Location where() const noexcept { return {segment, offset}; }
  Atomic atomic() const noexcept { return {op, word_bytes, false, first, second}; }

  uint64_t secret = 0;  // For a driver whose connections do not keep strangers out.
  uint64_t sequence = 0;
  int32_t sender = 0;
  int32_t target = 0;            // A gateway passes on what is for one of its neighbours.
  uint32_t reply_to = kNoReply;  // The sender's number for the reply, which repeats it.
  Kind kind{};
  Segment segment{};
  AtomicOp op{};
  uint8_t word_bytes = 0;
  uint64_t offset = 0;
  uint64_t first = 0;
  uint64_t second = 0;
};
static_assert(std::has_unique_object_representations_v<Header>,
              "padding would carry stale bytes of this process to another host");

}  // namespace pgas::net
