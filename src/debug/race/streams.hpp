// A stream of bytes from each PE's detector to each other's, through a ring at the receiver.
//
// Between nodes the bytes travel in the default context, and a fence follows them. So on any
// transport they are at the receiver before whatever the program sends next.
#pragma once

#include "debug/race/containers.hpp"
#include "rma/router.hpp"

namespace pgas::debug::race {

// Not thread-safe, except for wake_word(). No call waits for another PE's detector.
class Streams {
 public:
  static size_t shared_bytes(int n_pes) noexcept;

  Streams(Router& router, Location shared);

  // Who must be woken to read the bytes.
  enum class Reader {
    kAny,       // Nobody, as they can wait.
    kWaiting,   // A thread of the program that waits for them.
    kDetector,  // The detector's own thread.
  };

  // send() has yet to put the bytes into the ring.
  void append(int pe, std::span<const std::byte> bytes, Reader reader);

  // Sends as much as the rings have room for. Returns whether that was all.
  bool send();

  // Calls take(pe, bytes) for all that has come, in pieces of any size. Returns whether any has.
  template <class Take>
  bool receive(Take take) {
    bool any = false;
    for (int pe = 0; pe < router_.n_pes(); ++pe) {
      for (std::span<const std::byte> piece; !(piece = unread(pe)).empty();) {
        any = true;
        take(pe, piece);
        if (consume(pe, piece.size()) == Consumed::kAll) break;
      }
    }
    return any;
  }

  // On which `pe`'s detector thread sleeps. It is null for a PE of another node.
  WakeWord* wake_word(int pe) const noexcept;

 private:
  struct Outgoing {
    Vector<std::byte> unsent;
    uint64_t sent = 0;
    bool is_listed = false;
    Reader reader = Reader::kAny;
  };
  enum class Consumed { kAll, kUpToTheEndOfTheRing };

  // In the memory of a receiver, for its sender `pe`.
  Location tail_for(int pe) const noexcept;
  Location ring_for(int pe) const noexcept;
  // In the memory of a sender, for its receiver `pe`.
  Location head_for(int pe) const noexcept { return tail_for(pe) + kCacheLine; }
  uint64_t own_word(Location where) const noexcept;

  void send_to(int pe, Outgoing& stream);
  std::span<const std::byte> unread(int pe) const noexcept;
  Consumed consume(int pe, size_t bytes);

  Router& router_;
  Location shared_;
  size_t ring_bytes_;
  Vector<Outgoing> outgoing_;
  Vector<int> with_unsent_;
  Vector<uint64_t> read_;
};

}  // namespace pgas::debug::race
