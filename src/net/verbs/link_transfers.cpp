// How a link carries out puts, gets, posts and flushes.
#include <algorithm>

#include "net/verbs/link.hpp"

namespace pgas::verbs {
namespace {

constexpr size_t kWorthRegistering = 128 * kKiB;

}  // namespace

bool Link::issue(Transfer& transfer) {
  while (!transfer.local.empty()) {
    if (!sends_.has_room()) return false;
    const Window* window = transfer.exposed ? &*transfer.exposed : window_at(transfer.remote);
    if (window == nullptr) return false;
    std::optional<Piece> piece =
        next_piece(transfer, std::min({transfer.local.size(), window->bytes_from(transfer.remote),
                                       station_.device.longest_transfer()}));
    if (!piece) return false;

    const Remote remote{window->address_of(transfer.remote), window->key};
    if (transfer.opcode == IBV_WR_RDMA_WRITE) {
      unflushed_write_ = remote;
      last_written_segment_ = transfer.remote.segment;
    }
    transfer.remote = transfer.remote + piece->buffer.length;
    transfer.local = transfer.local.subspan(piece->buffer.length);
    if (transfer.local.empty()) piece->pending.registration = std::move(transfer.registration);
    if (piece->pending.completion != nullptr) piece->pending.completion->expect();
    post(transfer.opcode, std::move(*piece), remote);
  }
  if (transfer.completion != nullptr) transfer.completion->complete();
  return true;
}

// Up to `bytes` from the start of what is left, by the cheapest means that applies.
std::optional<Link::Piece> Link::next_piece(Transfer& transfer, size_t bytes) {
  const bool writing = transfer.opcode == IBV_WR_RDMA_WRITE;
  const std::span local = transfer.local;
  const auto in_place = [&](const Registration& registration, size_t length) {
    return Piece{{reinterpret_cast<uintptr_t>(local.data()), static_cast<uint32_t>(length),
                  registration->lkey},
                 0,
                 {.completion = transfer.completion}};
  };
  if (transfer.registration) return in_place(transfer.registration, bytes);

  // A copy lets a blocking put return a round trip sooner.
  const bool small = local.size() <= Queues::kBounceBytes;
  if (writing && small && (transfer.completion != nullptr || bytes <= sends_.inline_bytes())) {
    return copy_of(local.first(bytes));
  }
  if (const auto where = station_.host.addresses.find_reachable(local.data(), local.size())) {
    const OwnWindow& window = station_.windows.at(*where);
    return in_place(window.registration, std::min(bytes, window.bytes_from(*where)));
  }
  // Registrations are not cached: that would need hooks on munmap.
  if (local.size() >= kWorthRegistering && !transfer.unregistrable) {
    transfer.registration =
        station_.device.try_register(local, writing ? 0 : IBV_ACCESS_LOCAL_WRITE);
    if (transfer.registration) return in_place(transfer.registration, bytes);
    transfer.unregistrable = true;
  }

  const std::span part = local.first(std::min(bytes, Queues::kBounceBytes));
  if (writing) return copy_of(part);
  std::optional<Piece> piece = bounce(part.size());
  if (piece) {
    piece->pending.copy_to = part;
    piece->pending.completion = transfer.completion;
  }
  return piece;
}

// The bytes of an RDMA write may land in any order. So the word goes in a notice, and the target's
// CPU stores it once the notice has completed, which is after the rest.
bool Link::issue(Post& post) {
  return send({.kind = Notice::Kind::kPost, .sender = 0, .post = {post.dest, post.word}},
              post.rest);
}

// A write completes when the adapter has it. Only a read behind it shows that memory has it too.
bool Link::issue(Flush& flush) {
  // The owner of a registered buffer may have seen the write, and withdrawn the key.
  if (unflushed_write_ && last_written_segment_ == Segment::kRegistered) {
    const Window* lasting = window_at(layout::kWakeWord);
    if (lasting == nullptr) return false;
    unflushed_write_ = {lasting->address, lasting->key};
  }
  std::optional<Piece> piece = unflushed_write_ ? bounce(1) : Piece{};
  if (!piece) return false;
  piece->pending.completion = flush.completion;
  piece->pending.settles = flush.settles;
  const std::optional<Remote> written = std::exchange(unflushed_write_, std::nullopt);
  post(written ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE, std::move(*piece),
       written.value_or(Remote{}));
  return true;
}

}  // namespace pgas::verbs
