#include "rma/lock.hpp"

#include "core/error.hpp"
#include "rma/finalize_watch.hpp"

namespace pgas {
namespace {

// The bits of a PE's queue node, `place_`.
constexpr uint32_t kTaken = 1U << 31;
constexpr uint32_t kGranted = 1U << 30;
constexpr uint32_t kNextTicket = kGranted - 1;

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
      ticket_(static_cast<uint32_t>(router.pe()) + 1) {}

std::atomic_ref<uint32_t> Lock::own_place() const noexcept {
  return std::atomic_ref(*reinterpret_cast<uint32_t*>(router_.addresses().local(place_)));
}

bool Lock::take_place() const noexcept {
  uint32_t vacant = 0;
  return own_place().compare_exchange_strong(vacant, kTaken);
}

std::optional<int> Lock::join_queue() {
  if (!take_place()) {
    throw Error("this PE already holds or awaits the lock at {}, or the lock did not start as 0",
                address());
  }
  const uint32_t ahead = router_.fetching(home_, tail_, AtomicOp::kSwap, ticket_);
  if (ahead == ticket_ || ahead > static_cast<uint32_t>(router_.n_pes())) {
    throw Error("the lock at {} did not start as 0", address());
  }
  if (ahead == 0) return std::nullopt;
  router_.atomic_add_unflushed(pe_of(ahead), place_, ticket_);
  return pe_of(ahead);
}

void Lock::await_turn(std::optional<int> ahead) {
  const auto is_ours = [&, place = own_place()] {
    return !ahead || (place.load() & kGranted) != 0;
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
  if ((place.load() & kTaken) == 0) {
    throw Error("this PE does not hold the lock at {}", address());
  }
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
