// A link's queues and their order. How each operation is carried out is in link_transfers.cpp and
// link_atomics.cpp.
#include "net/verbs/link.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace pgas::verbs {

void Link::accept(Operation operation, uint64_t fences) {
  waiting_.push_back({std::move(operation), fences});
  advance();
}

void Link::flush(Completion& completion, uint64_t fences) {
  completion.expect();
  accept(Flush{&completion, begun_}, fences);
}

// A request that fails completes, whether signalled or not.
void Link::beat() {
  if (sends_.has_room()) post(IBV_WR_RDMA_WRITE, {}, {});
}

void Link::answer(Notice notice) {
  urgent_.emplace_back(notice);
  advance();
}

bool Link::advance() {
  bool moved = false;
  for (; !urgent_.empty() && issue(urgent_.front()); moved = true) urgent_.pop_front();
  for (; !waiting_.empty() && may_start(waiting_.front()) && issue(waiting_.front().operation);
       moved = true) {
    waiting_.pop_front();
  }
  return moved;
}

// Writes keep their order, but may pass an atomic, so what follows a fence waits for those here.
// IBV_SEND_FENCE would not cover loops or the target's CPU, and on Soft-RoCE a fenced request that
// has to be sent again can stop its queue pair for good.
bool Link::may_start(const Waiting& next) {
  if (next.fences == fences_ && !std::holds_alternative<Flush>(next.operation)) return true;
  if (atomics_under_way_ > 0) return false;
  fences_ = next.fences;
  return true;
}

bool Link::issue(Operation& operation) {
  return sends_.has_room() && std::visit([this](auto& each) { return issue(each); }, operation);
}

void Link::on_completion(const ibv_wc& completion) {
  sends_.complete(completion, [this](Pending& done) {
    done.registration.reset();
    settled_ = std::max(settled_, done.settles);
    if (done.bounce != nullptr) {
      std::copy_n(done.bounce, done.copy_to.size(), done.copy_to.begin());
      if (done.atomic) finish_atomic(*done.atomic, *reinterpret_cast<uint64_t*>(done.bounce));
      station_.queues.give_back(done.bounce);
    }
    if (done.completion != nullptr) done.completion->complete();
  });
}

// Null until the peer has described it.
const Window* Link::window_at(Location where) {
  const Window* window = windows_.find(where);
  if (window == nullptr && !window_wanted_) {
    window_wanted_ = send({.kind = Notice::Kind::kWindowWanted, .sender = 0, .wanted = where}, {});
  }
  return window;
}

void Link::on_window(const Window& window) {
  windows_.add(window);
  window_wanted_ = false;
}

bool Link::send(Notice notice, std::span<const std::byte> rest) {
  notice.sender = station_.host.pe;
  std::array<std::byte, kReceiveBytes> bytes;
  std::memcpy(bytes.data(), &notice, sizeof notice);
  std::ranges::copy(rest, bytes.begin() + sizeof notice);
  std::optional<Piece> piece = copy_of(std::span(bytes).first(sizeof notice + rest.size()));
  if (!piece) return false;
  // A post can wait for the program to poll. All else wakes the service thread.
  if (notice.kind != Notice::Kind::kPost) piece->flags |= IBV_SEND_SOLICITED;
  post(IBV_WR_SEND, std::move(*piece), {});
  return true;
}

void Link::post(ibv_wr_opcode opcode, Piece piece, Remote remote) {
  ibv_send_wr request = request_for(opcode, piece.buffer, piece.flags, remote);
  sends_.post(request, std::move(piece.pending));
}

// `bytes` is free again once the piece has been posted.
std::optional<Link::Piece> Link::copy_of(std::span<const std::byte> bytes) const {
  if (bytes.size() <= sends_.inline_bytes()) {
    return Piece{
        {reinterpret_cast<uintptr_t>(bytes.data()), static_cast<uint32_t>(bytes.size()), 0},
        IBV_SEND_INLINE,
        {}};
  }
  std::optional<Piece> piece = bounce(bytes.size());
  if (piece) std::ranges::copy(bytes, piece->pending.bounce);
  return piece;
}

std::optional<Link::Piece> Link::bounce(size_t bytes) const {
  std::byte* buffer = station_.queues.take_bounce();
  if (buffer == nullptr) return std::nullopt;
  return Piece{{reinterpret_cast<uintptr_t>(buffer), static_cast<uint32_t>(bytes),
                station_.queues.local_key()},
               0,
               {.bounce = buffer}};
}

}  // namespace pgas::verbs
