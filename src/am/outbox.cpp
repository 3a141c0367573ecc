#include "am/outbox.hpp"

#include <algorithm>

namespace pgas::am {
namespace {

constexpr size_t kLargestBatch = 8 * kKiB;

}  // namespace

Outbox::Outbox(Site& site, int pe)
    : site_(site),
      pe_(pe),
      own_pe_(site.router.pe()),
      ring_bytes_(site.plan.ring_bytes),
      batch_bytes_(std::min(kLargestBatch, site.plan.largest_record())),
      credit_(site.own<uint64_t>(site.plan.credit(pe))),
      ring_(site.on<std::byte>(pe, site.plan.ring(own_pe_))),
      wake_word_(site.router.addresses().wake_word(pe)) {
  if (ring_ != nullptr) {
    doorbells_.emplace(site, pe);
  } else {
    // A posted record stays here until its credit returns, so a post needs no completion.
    twin_ = std::make_unique<std::byte[]>(site.plan.ring_with_overhang());
    ring_ = twin_.get();
    answer(site.plan.mark(own_pe_), Doorbells::kIntroduced);
  }
}

bool Outbox::flush_to_network() {
  const Bytes rest = Bytes(ring_ + staged_offset_, staged_bytes_).subspan(sizeof first_word_);
  if (!site_.router.try_post(pe_, site_.plan.ring(own_pe_) + staged_offset_, first_word_, rest)) {
    return false;
  }
  note_posted();
  return true;
}

Outbox::Ticket Outbox::enqueue(const Draft& draft) {
  draft.write(queue_.extend(draft.size()));
  site_.backlog.queued += draft.size();
  const Ticket ticket = staged_ + ++queued_records_;
  pump();
  if (has_posted(ticket)) return 0;
  if (staged_ < ticket) site_.counters.credit_waits.add();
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
    if (staged_bytes_ == 0 || !flush()) return moved;
    moved = true;
  }
}

}  // namespace pgas::am
