// What PEs say to each other in UCX's active messages.
#pragma once

#include <cstdint>
#include <cstring>

#include "core/atomic.hpp"
#include "memory/segment.hpp"
#include "net/windows.hpp"

namespace pgas::ucx {

using Secret = uint64_t;

// A PE's network address starts with this, and goes on with its worker's.
struct Preamble {
  Secret secret;
  bool has_rdma;
  bool has_fabric;  // Anything but TCP, with or without RDMA.
};

inline constexpr unsigned kMessageId = 0;

// Something for the target's CPU to do. A sender's orders are carried out, and answered, in turn.
struct Order {
  enum class Kind : uint8_t {
    kPut,          // The payload goes to `where`.
    kPost,         // Likewise but a word further on, and then `word` goes before it.
    kGet,          // Answered with `count` bytes from `where`.
    kGetExposed,   // Answered with `count` bytes from the address `word`.
    kAtomic,       // `operation` at `where`.
    kFetchAtomic,  // Likewise, and answered with the old value in `word`.
    kBundle,       // The payload is a Bundle.
    kFlush,        // Answered with nothing.
    kAnswer,       // For the oldest order that awaits one. A long one comes in pieces.
    kWindowWanted,
    kWindow,  // At the address `word`, for `count` bytes from `where`. The payload is its key.
    kNothing,
  };

  Kind kind;
  bool also_flushes = false;  // For a put in one piece, or an atomic.
  Location where{};
  size_t count = 0;
  uint64_t word = 0;
  Atomic operation{};
};

struct Header {
  Secret secret;  // The receiver's.
  int32_t sender;
  uint32_t sequence;  // UCX does not promise to keep messages in order.
  Order order;

  // Field by field into zeros, so that no stale bytes of this process travel in the padding.
  void fill(Secret receivers, int32_t own_pe, uint32_t number, const Order& given) noexcept {
    std::memset(static_cast<void*>(this), 0, sizeof *this);
    secret = receivers;
    sender = own_pe;
    sequence = number;
    order.kind = given.kind;
    order.also_flushes = given.also_flushes;
    order.where.segment = given.where.segment;
    order.where.offset = given.where.offset;
    order.count = given.count;
    order.word = given.word;
    order.operation.op = given.operation.op;
    order.operation.bytes = given.operation.bytes;
    order.operation.operand = given.operation.operand;
    order.operation.expected = given.operation.expected;
  }
};

}  // namespace pgas::ucx
