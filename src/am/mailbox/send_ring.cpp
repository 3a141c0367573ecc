#include "am/mailbox/send_ring.hpp"

#include <algorithm>
#include <new>

namespace pgas::am {
namespace {

// The most that a batch holds, and that the fast path writes before it looks at the credit again.
constexpr size_t kLongestStretch = 8 * kKiB;

constexpr size_t kStreamPrefetchDistance = 16 * kCacheLine;

size_t stretch_of(const Plan& plan) { return std::min(kLongestStretch, plan.largest_record()); }

}  // namespace

Outbox::Outbox(Site& site, int pe)
    : ring_(site.on<std::byte>(pe, site.plan.ring(site.router.pe()))),
      own_pe_(site.router.pe()),
      wake_word_(site.router.addresses().wake_word(pe)),
      site_(site),
      pe_(pe),
      credit_(site.own<uint64_t>(site.plan.credit(pe))) {
  if (ring_ != nullptr) {
    doorbells_.emplace(site, pe);
  } else {
    // A posted record stays here until its credit returns, so a post needs no completion.
    // Padding travels too, and so must be zero. calloc touches no page that is fresh.
    twin_.reset(static_cast<std::byte*>(std::calloc(1, site.plan.ring_with_overhang())));
    if (twin_ == nullptr) throw std::bad_alloc();
    ring_ = twin_.get();
    answer(site.plan.mark(own_pe_), Doorbells::kIntroduced);
  }
}

// As an offset in this lap. The receiver is never more than a lap behind.
size_t Outbox::end_of_credit() const noexcept {
  return (load_acquire(credit_) & ~kPressureBits) + site_.plan.ring_bytes - earlier_laps_;
}

// A record that hangs over the end needs credit for the rest of the lap, and no more.
bool Outbox::has_room(size_t bytes) const noexcept {
  const size_t ring_bytes = site_.plan.ring_bytes;
  return end_ < ring_bytes && std::min(end_ + bytes, ring_bytes) <= end_of_credit();
}

Outbox::Ticket Outbox::send(const Draft& draft, Haste haste) {
  if (!takes_at_once(draft.size())) return enqueue(draft);
  stage(draft);
  const bool may_linger = haste == Haste::kBatch && end_ < site_.plan.ring_bytes &&
                          end_ - staged_->offset < stretch_of(site_.plan);
  const bool on_its_way = may_linger || flush();
  clear_the_way();
  // Claiming cache lines ahead speeds up a stream. It would slow a conversation, in which the
  // receiver is already watching the next line.
  if (!std::exchange(answered_, false)) prefetch_distance_ = kStreamPrefetchDistance;
  return on_its_way ? 0 : last_staged_;
}

void Outbox::stage(const Draft& draft) noexcept {
  if (staged_) {
    draft.write(ring_ + end_);
  } else {
    staged_ = {end_, draft.write_rest(ring_ + end_)};
  }
  end_ += draft.size();
  ++last_staged_;
}

// Returns false if the network refused.
bool Outbox::flush() {
  const auto [offset, first_word] = *staged_;
  if (doorbells_) {
    publish(ring_ + offset, first_word);
  } else if (!site_.router.try_post(pe_, site_.plan.ring(own_pe_) + offset, first_word,
                                    {ring_ + offset + sizeof first_word, ring_ + end_})) {
    return false;
  }
  staged_.reset();
  posted_ = last_staged_;
  for (; !senders_.empty() && senders_.front().first <= posted_; senders_.pop_front()) {
    senders_.front().second->finish();
  }
  if (end_ >= site_.plan.ring_bytes) {
    earlier_laps_ += site_.plan.ring_bytes;
    end_ = 0;
  }
  return true;
}

// The fast path can add to a batch, or post to a neighbour if there is no batch to overtake.
void Outbox::clear_the_way() noexcept {
  clearance_ = {};
  if (!queue_.empty() || pressure() != 0 || (!staged_ && !doorbells_)) return;
  clearance_[static_cast<size_t>(staged_ ? Haste::kBatch : Haste::kNow)] =
      std::min({end_of_credit(), site_.plan.ring_bytes - 1,
                (staged_ ? staged_->offset : end_) + stretch_of(site_.plan)});
}

Outbox::Ticket Outbox::enqueue(const Draft& draft) {
  draft.write(queue_.extend(draft.size()));
  site_.backlog.queued += draft.size();
  const Ticket ticket = last_staged_ + ++queued_records_;
  pump();
  if (posted_ >= ticket) return 0;
  if (last_staged_ < ticket) site_.counters.credit_waits.add();
  return ticket;
}

void Outbox::answer(Location dest, uint64_t word) {
  if (!answers_.empty() || !site_.router.try_post(pe_, dest, word)) {
    answers_.emplace_back(dest, word);
  }
}

bool Outbox::post_answers() {
  auto next = answers_.begin();
  while (next != answers_.end() && site_.router.try_post(pe_, next->first, next->second)) ++next;
  const bool moved = next != answers_.begin();
  answers_.erase(answers_.begin(), next);
  return moved;
}

bool Outbox::pump() {
  bool moved = post_answers();
  while (true) {
    while (!queue_.empty() && has_room(queue_.front().whole().size())) {
      const Draft draft = Draft::of(queue_.front());
      stage(draft);
      queue_.drop(draft.size());
      site_.backlog.queued -= draft.size();
      --queued_records_;
    }
    if (!staged_ || !flush()) break;
    moved = true;
  }
  clear_the_way();
  return moved;
}

}  // namespace pgas::am
