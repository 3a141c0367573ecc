#include "rma/lock.hpp"

#include "core/error.hpp"
#include "rma/finalize_watch.hpp"

namespace pgas {
namespace {

// The bits of a PE's queue node, `place_`.
constexpr uint32_t kTaken = 1U << 31;
constexpr uint32_t kGranted = 1U << 30;
constexpr uint32_t kNextTicket = kGranted - 1;

// In a short queue.
constexpr int kTicketBits = 4;
constexpr uint32_t kFirstTicket = (1U << kTicketBits) - 1;
constexpr int kLongestShortQueue = 32 / kTicketBits;

int pe_of(uint32_t ticket) { return static_cast<int>(ticket - 1); }

// Spreads the locks of an array over the PEs.
int home_of(Location word, int n_pes) {
  constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  return static_cast<int>((word.offset * kGoldenRatio >> 32) * static_cast<uint64_t>(n_pes) >> 32);
}

}  // namespace

Lock::Lock(Router& router, Location word) noexcept
    : router_(router),
      tail_(word),
      place_(word + sizeof(uint32_t)),
      home_(home_of(word, router.n_pes())),
      ticket_(static_cast<uint32_t>(router.pe()) + 1),
      has_short_queue_(router.n_pes() <= kLongestShortQueue && router.all_pes_map(word)) {}

std::atomic_ref<uint32_t> Lock::own_place() const noexcept {
  return std::atomic_ref(*reinterpret_cast<uint32_t*>(router_.addresses().local(place_)));
}

bool Lock::take_place() const noexcept {
  uint32_t vacant = 0;
  return own_place().compare_exchange_strong(vacant, kTaken);
}

// Returns the ticket ahead, or our own if the queue cannot be right. A first guess that is wrong
// fetches the cache line as a load would, but ready to be written.
uint32_t Lock::join_short_queue() {
  const auto n_pes = static_cast<uint32_t>(router_.n_pes());
  for (uint32_t queue = 0;;) {
    uint32_t length = 0;
    uint32_t last = 0;
    for (uint32_t rest = queue; rest != 0; rest >>= kTicketBits) {
      last = rest & kFirstTicket;
      if (last == 0 || last > n_pes || last == ticket_ || ++length == n_pes) return ticket_;
    }
    const uint32_t found = router_.fetching(home_, tail_, AtomicOp::kCompareSwap,
                                            queue | ticket_ << length * kTicketBits, queue);
    if (std::exchange(queue, found) == found) return last;
  }
}

// The place comes first, as the next holder may have another thread of this PE ask for the lock.
void Lock::leave_short_queue() {
  own_place().store(0, std::memory_order_relaxed);
  for (uint32_t queue = ticket_;;) {
    const uint32_t rest = queue >> kTicketBits;
    const uint32_t found = router_.fetching(home_, tail_, AtomicOp::kCompareSwap, rest, queue);
    if (found == queue) return rest != 0 ? router_.wake(pe_of(rest & kFirstTicket)) : void();
    if ((found & kFirstTicket) != ticket_) refuse_to_release();
    queue = found;
  }
}

void Lock::refuse_to_release() const {
  throw Error("this PE does not hold the lock at {}", address());
}

std::optional<int> Lock::join_queue() {
  if (!take_place()) {
    throw Error("this PE already holds or awaits the lock at {}, or the lock did not start as 0",
                address());
  }
  const uint32_t ahead = has_short_queue_
                             ? join_short_queue()
                             : router_.fetching(home_, tail_, AtomicOp::kSwap, ticket_);
  if (ahead == ticket_ || ahead > static_cast<uint32_t>(router_.n_pes())) {
    throw Error("the lock at {} did not start as 0", address());
  }
  if (ahead == 0) return std::nullopt;
  if (!has_short_queue_) router_.atomic_add_unflushed(pe_of(ahead), place_, ticket_);
  return pe_of(ahead);
}

void Lock::await_turn(std::optional<int> ahead) {
  const auto is_ours = [&, place = own_place()] {
    if (!ahead) return true;
    if (!has_short_queue_) return (place.load() & kGranted) != 0;
    return (router_.fetching(home_, tail_, AtomicOp::kFetch, 0U) & kFirstTicket) == ticket_;
  };
  FinalizeLookout(router_, FinalizeWatch::Need::kLock).await(ahead.value_or(home_), is_ours);
}

bool Lock::try_acquire() {
  return router_.waiter().test([this] {
    if (!take_place()) return false;
    if (router_.fetching(home_, tail_, AtomicOp::kCompareSwap, ticket_, 0U) == 0) return true;
    own_place().store(0, std::memory_order_release);
    return false;
  });
}

void Lock::release() {
  const auto place = own_place();
  if ((place.load() & kTaken) == 0) refuse_to_release();
  if (has_short_queue_) return leave_short_queue();
  router_.flush();

  uint32_t next = place.load() & kNextTicket;
  if (next == 0 && router_.fetching(home_, tail_, AtomicOp::kCompareSwap, 0U, ticket_) != ticket_) {
    // Someone has joined the queue, and is about to tell us.
    router_.waiter().poll_until([&] { return (next = place.load() & kNextTicket) != 0; });
  }
  place.store(0, std::memory_order_release);
  if (next != 0) router_.atomic_add_unflushed(pe_of(next), place_, kGranted);
}

}  // namespace pgas
