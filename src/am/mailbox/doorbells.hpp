#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "am/state.hpp"

namespace pgas::am {

// A view of one receiver's doorbells: a bounded queue of senders whose mailboxes have new records,
// and a flag that says the queue overflowed. The queue and the flag are only hints.
class Doorbells {
 public:
  // Each sender has a mark, in one dense array, so that a scan need not touch unused mailboxes.
  enum Mark : uint64_t {
    kQuiet = 0,
    kRung = 1,        // The receiver is watching the mailbox, or has been asked to.
    kIntroduced = 2,  // A remote sender writes this once, as its first hint may be lost.
  };

  // `receiver` is on this node.
  Doorbells(const State& state, int receiver) noexcept;

  // ---- For any thread of any sender ----

  void ring(int sender) const noexcept {
    if (marks_[sender].load(std::memory_order_relaxed) != kRung) [[unlikely]]
      enqueue(sender);
  }

  // ---- For the receiver ----

  bool ringing() const noexcept {
    return queue_[front_].load(std::memory_order_relaxed) != 0 ||
           header_->overflow.load(std::memory_order_relaxed);
  }

  std::optional<int> next() noexcept {
    const uint32_t entry = queue_[front_].load(std::memory_order_acquire);
    if (entry == 0) [[likely]]
      return std::nullopt;
    dequeue();
    return static_cast<int>(entry - 1);
  }

  // Returns whether the flag was set.
  bool lower_overflow_flag() const noexcept {
    return header_->overflow.load(std::memory_order_relaxed) && header_->overflow.exchange(false);
  }

  bool is_marked(int sender) const noexcept {
    return marks_[sender].load(std::memory_order_relaxed) != kQuiet;
  }
  void set_mark(int sender, Mark mark) const noexcept { marks_[sender].store(mark); }

 private:
  struct Header {
    alignas(2 * kCacheLine) std::atomic<bool> overflow;
    alignas(2 * kCacheLine) std::atomic<uint64_t> added;
    std::atomic<uint64_t> taken;
  };

  void enqueue(int sender) const noexcept;
  void dequeue() noexcept;

  Header* header_;
  std::atomic<uint32_t>* queue_;  // A sender's number plus one, or 0.
  std::atomic<uint64_t>* marks_;
  size_t depth_;
  size_t front_ = 0;
};

}  // namespace pgas::am
