#pragma once

#include <deque>
#include <memory_resource>
#include <optional>

#include "net/transport.hpp"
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
  Completion* completion = nullptr;
  std::byte* bounce = nullptr;
  std::span<std::byte> copy_to{};  // From the bounce buffer.
  Registration registration{};
  std::optional<AtomicAttempt> atomic{};
  uint64_t settles = 0;  // How many of the link's operations it proves to be over.
  uint32_t number = 0;

  bool needs_signal() const noexcept {
    return completion != nullptr || bounce != nullptr || registration;
  }
};

// Keeps count of one queue pair's requests. Most are unsignalled, and hardware frees their places
// only when a later signalled one completes.
class SendQueue {
 public:
  SendQueue(int pe, Queues& queues, std::pmr::memory_resource& pool)
      : pe_(pe), queues_(queues), pending_(&pool) {}

  static int pe_of(const ibv_wc& completion) noexcept {
    return static_cast<int>(completion.wr_id >> kPeShift);
  }
  static const char* operation_of(const ibv_wc& completion) noexcept;

  void connect(const QueuePair& pair) noexcept { pair_ = pair; }
  size_t inline_bytes() const noexcept { return pair_.capacity.max_inline_data; }
  bool empty() const noexcept { return posted_ == completed_; }

  // False until it is connected.
  bool has_room() const noexcept {
    return posted_ - completed_ < pair_.capacity.max_send_wr && queues_.can_signal();
  }

  void post(ibv_send_wr& request) {
    // Often enough that a full queue always holds a signalled request.
    if (++unsignalled_ >= pair_.capacity.max_send_wr / 4) request.send_flags |= IBV_SEND_SIGNALED;
    if ((request.send_flags & IBV_SEND_SIGNALED) != 0) {
      unsignalled_ = 0;
      queues_.take_signal();
    }
    // A failed completion keeps nothing else.
    request.wr_id = static_cast<uint64_t>(pe_) << kPeShift |
                    static_cast<uint64_t>(request.opcode) << kOpcodeShift | posted_++;
    ibv_send_wr* refused = nullptr;
    if (const int error = ibv_post_send(pair_.handle, &request, &refused); error != 0) [[unlikely]]
      throw_refusal(error);
  }

  void post(ibv_send_wr& request, Pending pending);

  // For a successful completion. Gives `finish` its request's Pending, if it has one.
  template <class Finish>
  void complete(const ibv_wc& completion, Finish finish) {
    const auto number = static_cast<uint32_t>(completion.wr_id);
    completed_ = number + 1;
    if (pending_.empty() || pending_.front().number != number) return;
    Pending done = std::move(pending_.front());
    pending_.pop_front();
    finish(done);
  }

 private:
  static constexpr int kOpcodeShift = 32;
  static constexpr int kPeShift = 36;

  [[noreturn]] void throw_refusal(int error) const;

  int pe_;
  Queues& queues_;
  QueuePair pair_{};
  uint32_t posted_ = 0;
  uint32_t completed_ = 0;
  uint32_t unsignalled_ = 0;
  std::pmr::deque<Pending> pending_;  // Only those with something to do, which are all signalled.
};

}  // namespace pgas::verbs
