#pragma once

#include <deque>
#include <optional>

#include "core/transport.hpp"
#include "net/verbs/queues.hpp"

namespace pgas::verbs {

// A connected queue pair.
struct QueuePair {
  ibv_qp* handle;
  ibv_qp_cap capacity;
};

// An atomic that the adapter performs, perhaps in several attempts.
struct AtomicAttempt {
  Location target;
  Atomic operation;
  void* fetched;
  Completion* completion;
  // A fetch keeps this one. It is unlikely, so that a fetch writes nothing back.
  uint64_t guess = 0x9E3779B97F4A7C15;
  bool started = false;
};

// What must be kept, and then done, for a work request.
struct Pending {
  ibv_wr_opcode opcode{};
  Completion* completion = nullptr;
  std::byte* bounce = nullptr;
  std::span<std::byte> copy_to{};  // From the bounce buffer.
  Registration registration{};
  std::optional<AtomicAttempt> atomic{};

  bool needs_signal() const noexcept {
    return completion != nullptr || bounce != nullptr || registration;
  }
};

// Keeps count of one queue pair's requests. Most are unsignalled, and hardware frees their places
// only when a later signalled one completes.
class SendQueue {
 public:
  SendQueue(int pe, Queues& queues) noexcept : pe_(pe), queues_(queues) {}

  static int pe_of(const ibv_wc& completion) noexcept {
    return static_cast<int>(completion.wr_id >> 32);
  }

  void connect(const QueuePair& pair) noexcept { pair_ = pair; }
  size_t inline_bytes() const noexcept { return pair_.capacity.max_inline_data; }
  bool empty() const noexcept { return pending_.empty(); }

  // False until it is connected.
  bool has_room() const noexcept {
    return pending_.size() < pair_.capacity.max_send_wr && queues_.can_signal();
  }

  void post(ibv_send_wr request, Pending pending);

  // Gives `finish` each request that a successful completion covers, in order.
  template <class Finish>
  void complete(const ibv_wc& completion, Finish finish) {
    for (uint32_t count = index_of(completion) + 1; count > 0; --count) {
      Pending done = std::move(pending_.front());
      pending_.pop_front();
      ++completed_;
      finish(done);
    }
  }

  const char* operation_name(const ibv_wc& completion) const;

 private:
  uint32_t index_of(const ibv_wc& completion) const noexcept {
    return static_cast<uint32_t>(completion.wr_id) - completed_;
  }

  int pe_;
  Queues& queues_;
  QueuePair pair_{};
  std::deque<Pending> pending_;
  uint32_t completed_ = 0;
  uint32_t unsignalled_ = 0;
};

}  // namespace pgas::verbs
