#include "debug/race/streams.hpp"

#include <bit>

namespace pgas::debug::race {
namespace {

constexpr size_t kCounterBytes = 2 * kCacheLine;

size_t ring_bytes_for(int n_pes) noexcept {
  return std::clamp(std::bit_floor(4 * kMiB / static_cast<size_t>(n_pes)), 4 * kKiB, 256 * kKiB);
}

}  // namespace

size_t Streams::shared_bytes(int n_pes) noexcept {
  return kCounterBytes + static_cast<size_t>(n_pes) * (kCounterBytes + ring_bytes_for(n_pes));
}

Streams::Streams(Router& router, Location shared)
    : router_(router),
      shared_(shared),
      ring_bytes_(ring_bytes_for(router.n_pes())),
      outgoing_(static_cast<size_t>(router.n_pes())),
      read_(outgoing_.size()) {}

Location Streams::tail_for(int pe) const noexcept {
  return shared_ + static_cast<size_t>(pe + 1) * kCounterBytes;
}

Location Streams::ring_for(int pe) const noexcept {
  return tail_for(router_.n_pes()) + static_cast<size_t>(pe) * ring_bytes_;
}

uint64_t Streams::own_word(Location where) const noexcept {
  return load_acquire(reinterpret_cast<const uint64_t*>(router_.addresses().local(where)));
}

// The network can wake only the PE's own word. On one node every signal would wake a thread there.
WakeWord* Streams::wake_word(int pe) const noexcept {
  if (router_.has_network()) return router_.addresses().wake_word(pe);
  return reinterpret_cast<WakeWord*>(router_.addresses().direct(shared_, pe));
}

void Streams::append(int pe, std::span<const std::byte> bytes, Reader reader) {
  Outgoing& stream = outgoing_[static_cast<size_t>(pe)];
  stream.reader = std::max(stream.reader, reader);
  stream.unsent.insert(stream.unsent.end(), bytes.begin(), bytes.end());
  if (!std::exchange(stream.is_listed, true)) with_unsent_.push_back(pe);
}

bool Streams::send() {
  std::erase_if(with_unsent_, [&](int pe) {
    Outgoing& stream = outgoing_[static_cast<size_t>(pe)];
    send_to(pe, stream);
    return !(stream.is_listed = !stream.unsent.empty());
  });
  return with_unsent_.empty();
}

void Streams::send_to(int pe, Outgoing& stream) {
  const Location tail = tail_for(router_.pe());
  const size_t room = ring_bytes_ - (stream.sent - own_word(head_for(pe)));
  const size_t bytes = std::min(room, stream.unsent.size());
  for (std::span rest(stream.unsent.data(), bytes); !rest.empty();) {
    const size_t offset = stream.sent & (ring_bytes_ - 1);
    const std::span piece = rest.first(std::min(rest.size(), ring_bytes_ - offset));
    const Location place = ring_for(router_.pe()) + offset;
    stream.sent += piece.size();
    rest = rest.subspan(piece.size());
    if (std::byte* mapped = router_.addresses().direct(place, pe)) {
      std::ranges::copy(piece, mapped);
      __builtin_prefetch(mapped + 4 * kCacheLine, 1);
      apply(AtomicOp::kSet, router_.addresses().direct(tail, pe), stream.sent);
      std::atomic_thread_fence(std::memory_order_release);
    } else {
      router_.put_signal(pe, place, piece, LocalCompletion::kOnReturn, tail,
                         Atomic::of(AtomicOp::kSet, stream.sent));
      router_.fence(router_.default_context());
    }
  }
  stream.unsent.erase(stream.unsent.begin(), stream.unsent.begin() + static_cast<ptrdiff_t>(bytes));
  const Reader reader =
      stream.unsent.empty() ? std::exchange(stream.reader, Reader::kAny) : Reader::kDetector;
  if (reader == Reader::kAny) return;
  if (!router_.on_this_node(pe)) {
    router_.poll();  // Sends the pack that the bytes are in.
    return;
  }
  std::atomic_thread_fence(std::memory_order_seq_cst);
  reader == Reader::kDetector ? wake_word(pe)->wake() : router_.wake(pe);
}

std::span<const std::byte> Streams::unread(int pe) const noexcept {
  const uint64_t read = read_[static_cast<size_t>(pe)];
  const size_t offset = read & (ring_bytes_ - 1);
  return {router_.addresses().local(ring_for(pe) + offset),
          std::min(own_word(tail_for(pe)) - read, ring_bytes_ - offset)};
}

// Room goes back for each quarter of the ring. A sender lacks it only after filling three more.
Streams::Consumed Streams::consume(int pe, size_t bytes) {
  uint64_t& read = read_[static_cast<size_t>(pe)];
  const size_t quarter = ring_bytes_ / 4;
  read += bytes;
  if (read / quarter != (read - bytes) / quarter)
    router_.put_notify(pe, head_for(router_.pe()), read);
  return read % ring_bytes_ == 0 ? Consumed::kUpToTheEndOfTheRing : Consumed::kAll;
}

}  // namespace pgas::debug::race
