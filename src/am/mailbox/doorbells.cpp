#include "am/mailbox/doorbells.hpp"

namespace pgas::am {

Doorbells::Doorbells(const Site& site, int receiver) noexcept
    : state_(site.on<State>(receiver, Plan::kDoorbellState)),
      queue_(site.on<std::atomic<uint32_t>>(receiver, Plan::kDoorbellQueue)),
      marks_(site.on<std::atomic<uint64_t>>(receiver, site.plan.mark(0))),
      depth_(site.plan.doorbells) {
  static_assert(Plan::kDoorbellState.offset + sizeof(State) <= Plan::kDoorbellQueue.offset);
}

void Doorbells::enqueue(int sender) const noexcept {
  set_mark(sender, kRung);
  uint64_t place = state_->added.load();
  do {
    if (place >= state_->taken.load() + depth_) return state_->overflow.store(true);
  } while (!state_->added.compare_exchange_weak(place, place + 1));
  queue_[place % depth_].store(static_cast<uint32_t>(sender) + 1);
}

void Doorbells::dequeue() noexcept {
  queue_[front_].store(0, std::memory_order_relaxed);
  front_ = (state_->taken.fetch_add(1) + 1) % depth_;
}

}  // namespace pgas::am
