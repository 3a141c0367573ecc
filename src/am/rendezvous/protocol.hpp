// Rendezvous. The sender sends only a ReadyToSend, which describes a large payload. The receiver
// reads as much as it has room for, and releases the sender's buffer with one FIN.
#pragma once

#include <cstdint>

#include "memory/segment.hpp"

namespace pgas::am {

struct ReadyToSend {
  uint64_t bytes;
  uintptr_t address;  // In the sender's process.
  Location where;     // Valid only if `symmetric`.
  bool symmetric;
  bool exposed;      // Registered with the network, under `key`.
  bool in_one_read;  // A collective has nothing to gain from fragments, but the engine's own.
  bool helped;       // The sender also copies it through its CopyRing.
  uint32_t fin_slot;
  uint64_t key;
};

// A FIN slot has two words that the receiver may write: its FIN, and before that, if it cannot read
// the payload, a request for pieces.
enum class ReplyKind : uint32_t { kFin, kPiecesWanted };

constexpr uint32_t reply_number(uint32_t fin_slot, ReplyKind kind) noexcept {
  return 2 * fin_slot + static_cast<uint32_t>(kind);
}

// A receiver's replies form a chain from its newest back, so the sender finds them with no search.
struct ReplyLink {
  static constexpr int kReplyBits = 20;

  static ReplyLink of(uint64_t word) noexcept {
    return {static_cast<uint32_t>(word % (1 << kReplyBits)), word >> kReplyBits};
  }
  uint64_t word() const noexcept { return count << kReplyBits | reply; }

  uint32_t reply;
  // In a mailbox, how many replies have been written. In a request for pieces, the bytes wanted.
  uint64_t count;
};

}  // namespace pgas::am
