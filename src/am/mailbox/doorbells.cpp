#include "am/mailbox/doorbells.hpp"

namespace pgas::am {

Doorbells::Doorbells(const State& state, int receiver) noexcept
    : header_(state.on<Header>(receiver, state.layout.doorbell_header)),
      queue_(state.on<std::atomic<uint32_t>>(receiver, state.layout.doorbell_queue)),
      marks_(state.on<std::atomic<uint64_t>>(receiver, state.layout.mark(0))),
      depth_(state.layout.doorbells) {
  static_assert(sizeof(Header) <= Layout::kDoorbellHeaderBytes);
}

void Doorbells::enqueue(int sender) const noexcept {
  set_mark(sender, kRung);
  uint64_t place = header_->added.load();
  do {
    if (place >= header_->taken.load() + depth_) return header_->overflow.store(true);
  } while (!header_->added.compare_exchange_weak(place, place + 1));
  queue_[place % depth_].store(static_cast<uint32_t>(sender) + 1);
}

void Doorbells::dequeue() noexcept {
  queue_[front_].store(0, std::memory_order_relaxed);
  front_ = (header_->taken.fetch_add(1) + 1) % depth_;
}

}  // namespace pgas::am
