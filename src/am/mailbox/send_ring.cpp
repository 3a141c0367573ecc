#include "am/mailbox/send_ring.hpp"

#include <algorithm>
#include <new>

namespace pgas::am {
namespace {

// The most that a batch holds, and that the fast path writes before it looks at the credit again.
constexpr size_t kLongestStretch = 8 * kKiB;

constexpr size_t kStreamPrefetchDistance = 16 * kCacheLine;

size_t stretch_of(const Layout& layout) { return std::min(kLongestStretch, layout.quarter_ring()); }

}  // namespace

SendRing::SendRing(State& state, int pe)
    : ring_(state.on<std::byte>(pe, state.layout.ring(state.router.pe()))),
      own_pe_(state.router.pe()),
      wake_word_(state.router.addresses().wake_word(pe)),
      state_(state),
      pe_(pe),
      credit_(state.own<uint64_t>(state.layout.credit(pe))) {
  if (ring_ != nullptr) {
    doorbells_.emplace(state, pe);
  } else {
    // A record stays in `twin_` until its credit returns, so put_notify needs no completion.
    // Padding travels too, and so must be zero. calloc touches no page that is fresh.
    twin_.reset(static_cast<std::byte*>(std::calloc(1, state.layout.ring_with_overhang())));
    if (twin_ == nullptr) throw std::bad_alloc();
    ring_ = twin_.get();
    answer(state.layout.mark(own_pe_), Doorbells::kIntroduced);
  }
}

// Returns an offset in this lap. The receiver is never more than a lap behind.
size_t SendRing::end_of_credit() const noexcept {
  return (load_acquire(credit_) & ~kPressureBits) + state_.layout.ring_bytes - earlier_laps_;
}

// A record that hangs over the end needs credit for the rest of the lap, and no more.
bool SendRing::has_room(size_t bytes) const noexcept {
  const size_t ring_bytes = state_.layout.ring_bytes;
  return end_ < ring_bytes && std::min(end_ + bytes, ring_bytes) <= end_of_credit();
}

SendRing::Ticket SendRing::send(const SendDescriptor& message, FlushMode flush_mode) {
  if (!takes_at_once(message.size())) return enqueue(message);
  stage(message);
  const bool may_linger = flush_mode == FlushMode::kBatch && end_ < state_.layout.ring_bytes &&
                          end_ - staged_->offset < stretch_of(state_.layout);
  const bool on_its_way = may_linger || flush();
  clear_the_way();
  // Claiming cache lines ahead speeds up a stream. It would slow a ping-pong, in which the receiver
  // is already watching the next line.
  if (!std::exchange(answered_, false)) prefetch_distance_ = kStreamPrefetchDistance;
  return on_its_way ? 0 : last_staged_;
}

void SendRing::stage(const SendDescriptor& message) noexcept {
  if (staged_) {
    message.write(ring_ + end_);
  } else {
    staged_ = {end_, message.write_rest(ring_ + end_)};
  }
  end_ += message.size();
  ++last_staged_;
}

// Returns false if the network refused.
bool SendRing::flush() {
  const auto [offset, first_word] = *staged_;
  if (doorbells_) {
    publish(ring_ + offset, first_word);
  } else if (!state_.router.try_put_notify(pe_, state_.layout.ring(own_pe_) + offset, first_word,
                                           {ring_ + offset + sizeof first_word, ring_ + end_})) {
    return false;
  }
  staged_.reset();
  posted_ = last_staged_;
  for (; !senders_.empty() && senders_.front().first <= posted_; senders_.pop_front()) {
    senders_.front().second->complete();
  }
  if (end_ >= state_.layout.ring_bytes) {
    earlier_laps_ += state_.layout.ring_bytes;
    end_ = 0;
  }
  return true;
}

// Sets `clearance_`. try_send() may add to a batch, or with no batch may publish to a neighbour.
void SendRing::clear_the_way() noexcept {
  clearance_ = {};
  if (!queue_.empty() || pressure() != 0 || (!staged_ && !doorbells_)) return;
  clearance_[static_cast<size_t>(staged_ ? FlushMode::kBatch : FlushMode::kNow)] =
      std::min({end_of_credit(), state_.layout.ring_bytes - 1,
                (staged_ ? staged_->offset : end_) + stretch_of(state_.layout)});
}

SendRing::Ticket SendRing::enqueue(const SendDescriptor& message) {
  message.write(queue_.extend(message.size()));
  state_.backlog.queued += message.size();
  const Ticket ticket = last_staged_ + ++queued_records_;
  pump();
  if (posted_ >= ticket) return 0;
  if (last_staged_ < ticket) state_.counters.credit_waits.add();
  return ticket;
}

bool SendRing::pump() {
  bool moved = false;
  while (true) {
    while (!queue_.empty() && has_room(queue_.front().whole().size())) {
      const SendDescriptor message = SendDescriptor::of(queue_.front());
      stage(message);
      queue_.drop(message.size());
      state_.backlog.queued -= message.size();
      --queued_records_;
    }
    if (!staged_ || !flush()) break;
    moved = true;
  }
  clear_the_way();
  return moved;
}

}  // namespace pgas::am
