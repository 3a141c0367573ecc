#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "core/atomic.hpp"
#include "memory/address_map.hpp"
#include "memory/segment.hpp"

namespace pgas {

// Counts operations that a transport has accepted and not yet completed locally.
class Completion {
 public:
  using Hook = void (*)(Completion&) noexcept;

  explicit Completion(size_t pending = 0) noexcept : pending_(pending) {}

  void expect() noexcept { pending_.fetch_add(1, std::memory_order_relaxed); }
  // The owner may destroy this at once, so touch it no more.
  void complete() noexcept {
    if (pending_.fetch_sub(1, std::memory_order_acq_rel) == kHooked + 1) hook_(*this);
  }
  size_t pending() const noexcept { return pending_.load(std::memory_order_acquire) & ~kHooked; }
  bool done() const noexcept { return pending() == 0; }

 protected:
  // Has `hook` called by whichever thread completes the last operation, or now if there is none.
  // The owner must keep this until then.
  void when_done(Hook hook) noexcept {
    hook_ = hook;
    if (pending_.fetch_or(kHooked, std::memory_order_acq_rel) == 0) hook(*this);
  }

  // Cheaper than complete(), for as long as no other thread can see this.
  void complete_unshared() noexcept { pending_.store(pending() - 1, std::memory_order_relaxed); }

 private:
  static constexpr size_t kHooked = ~(SIZE_MAX >> 1);

  std::atomic<size_t> pending_;
  Hook hook_ = nullptr;
};

// A path to peers that loads and stores cannot reach. Any thread may call anything.
//
// An operation is accepted (true) or refused (false), never both; a refused one had no effect, and
// is worth trying again after poll(). An accepted one finishes with no help from the target's
// program, in any order unless a fence says otherwise. Its local buffer belongs to the transport
// until `completion` is done or, where that is null, until the next quiet. A transport that does
// not finish with the buffer at once calls expect() on the completion before it returns.
class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  virtual bool put(int pe, Location dest, const void* source, size_t bytes,
                   Completion* completion) = 0;
  virtual bool get(int pe, void* dest, Location source, size_t bytes, Completion* completion) = 0;
  // `fetched` takes the old value, and may be null.
  virtual bool atomic(int pe, Location target, const Atomic& operation, void* fetched,
                      Completion* completion) = 0;
};

// Private memory that PEs of other nodes can read for as long as this lives.
struct Exposure {
  virtual ~Exposure() = default;

  uint32_t key = 0;
};

// A small put, or an atomic operation that fetches nothing.
struct Update {
  static constexpr size_t kMostBytes = 512;

  Location where;
  std::span<const std::byte> bytes;  // The data, or the operand.
  std::optional<AtomicOp> op;
};

// A transport to other nodes, whose operations take time. It also carries mailboxes.
class Network : public Transport {
 public:
  // Any thread may call it, with the number of a PE whose post has landed in a mailbox here.
  using Listener = std::function<void(int sender)>;

  // Puts and atomics accepted so far reach each target before any accepted later.
  virtual void fence() = 0;
  // Returns once everything accepted so far is complete, and visible at its target. It need not
  // wait for a get that has a completion.
  virtual void quiet() = 0;

  // As quiet(), but only for one PE, and it may leave the waiting to `completion`.
  virtual void start_quiet(int /*pe*/, Completion& /*completion*/) { quiet(); }

  // Opens more of this PE's memory to peers. Returns false if it cannot.
  virtual bool register_memory(Location start, std::span<std::byte> memory) = 0;
  virtual void unregister_memory(Location /*start*/) {}

  // If so, an adapter holds on to the pages of registered memory, and would not see new ones.
  virtual bool pins_memory() const noexcept { return true; }

  // Returns whether anything happened.
  virtual bool poll() = 0;

  // A shortcut for a put of a few bytes. If it returns true, it is finished with `source`.
  virtual bool put_at_once(int /*pe*/, Location /*dest*/, std::span<const std::byte> /*source*/) {
    return false;
  }

  // A put of `word` and then `rest` in which the word lands last, and whole. Posts to one PE land
  // in order, but perhaps only when that PE polls, and no quiet waits for them. `rest` is the
  // transport's until then. The target's listener is told and its PE woken, but that is a hint and
  // may be lost. A post with a `rest` lands after what a fence put before it. One without is never
  // refused by a real network, as its sender may make no further call.
  virtual bool post(int pe, Location dest, uint64_t word, std::span<const std::byte> rest) = 0;

  // Accepts or refuses as put() does, but copies the update and may hold it back for others to
  // join. It leaves with the next poll, or within milliseconds. Only if batches() says so.
  virtual bool batches() const noexcept { return false; }
  virtual bool batch(int /*pe*/, const Update& /*update*/) { return false; }

  // Null if it cannot.
  virtual std::unique_ptr<Exposure> expose(std::span<const std::byte> memory) = 0;
  virtual bool get_exposed(int pe, std::span<std::byte> dest, uint64_t address, uint32_t key,
                           Completion& completion) = 0;

  virtual void listen(Listener listener) = 0;

  // A thread of this PE is about to sleep on its wake word, so a post that lands should wake it.
  virtual void expect_sleep() = 0;

  // From now on a peer that goes away has finished, not failed.
  virtual void expect_departures() = 0;

  // What the target's CPU does for a post.
  static void land_post(const AddressMap& addresses, const Listener& listener, int sender,
                        Location dest, uint64_t word, std::span<const std::byte> rest) {
    std::ranges::copy(rest, addresses.local(dest) + sizeof word);
    apply(AtomicOp::kSet, addresses.local(dest), word);
    if (listener && dest.offset >= layout::kMessages.offset) listener(sender);
  }
};

}  // namespace pgas
