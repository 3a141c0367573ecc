#pragma once

#include <array>
#include <deque>
#include <optional>
#include <variant>

#include "net/adapter.hpp"
#include "net/verbs/send_queue.hpp"
#include "net/verbs/windows.hpp"

namespace pgas::verbs {

// What all links of a PE share.
struct Station {
  const NetworkHost& host;
  const Device& device;
  Queues& queues;
  OwnWindows& windows;
  // For the links' queues, so that no operation allocates once the first few have.
  std::pmr::memory_resource& pool;
};

// ---- The operations that a link carries out ----

struct Transfer {
  ibv_wr_opcode opcode;  // An RDMA write or read.
  Location remote;
  std::span<std::byte> local;  // What is left of it.
  Completion* completion;
  Registration registration{};  // Of a large private buffer, for this transfer alone.
  bool unregistrable = false;
  std::optional<Window> exposed{};  // In place of a symmetric window.
};

struct Post {
  Location dest;
  uint64_t word;
  std::span<const std::byte> rest;
};

// Completes once all before it has, and is visible at the target.
struct Flush {
  Completion* completion;
  uint64_t settles;
};

using Operation = std::variant<Transfer, AtomicAttempt, Post, Flush, Notice>;

// All traffic to one peer, however many threads and contexts make it.
//
// Operations wait in order for whatever they lack: the connection, a key, a buffer, room in the
// send queue. So accepting one never waits, and any thread can move them along later.
class Link {
 public:
  Link(int pe, const Station& station)
      : pe_(pe), station_(station), sends_(pe, station.queues, station.pool) {}

  int pe() const noexcept { return pe_; }

  void connect(const QueuePair& pair) noexcept { sends_.connect(pair); }

  bool is_waiting() const noexcept { return !waiting_.empty(); }
  bool is_full() const noexcept { return waiting_.size() >= kMostWaiting; }

  // `fences` counts this PE's fences so far. A completion has been told to expect the operation.
  void accept(Operation operation, uint64_t fences);

  // The fast path of a put. It returns false unless the put has been posted, and is finished with
  // `source`.
  bool try_put_inline(Location dest, const void* source, size_t bytes) {
    if (bytes > sends_.inline_bytes() || is_waiting() || atomics_under_way_ > 0) return false;
    const Window* window = windows_.find(dest);
    if (window == nullptr || bytes > window->bytes_from(dest) || !sends_.has_room()) return false;
    ibv_sge buffer{reinterpret_cast<uintptr_t>(source), static_cast<uint32_t>(bytes), 0};
    unflushed_write_ = {window->address_of(dest), window->key};
    last_written_segment_ = dest.segment;
    ibv_send_wr request =
        request_for(IBV_WR_RDMA_WRITE, buffer, IBV_SEND_INLINE, *unflushed_write_);
    sends_.post(request);
    return true;
  }

  // The latest operation is one that a quiet has to wait for.
  void owe_flush() noexcept { ++begun_; }
  void flush(Completion& completion, uint64_t fences);

  void beat();

  // An answer overtakes all else, as the peer's own operations may be what ours are waiting for.
  void answer(Notice notice);

  // Returns whether anything was posted.
  bool advance();

  void on_completion(const ibv_wc& completion);
  void on_fetched(uint64_t value);
  void on_window(const Window& window);

  // Whether it would stall if nobody polled.
  bool needs_progress() const noexcept {
    return !waiting_.empty() || !urgent_.empty() || atomics_under_way_ > 0;
  }
  bool needs_flush() const noexcept {
    return settled_ < begun_ && (needs_progress() || !sends_.empty() || unflushed_write_);
  }

  bool listed_as_stalled = false;
  bool listed_as_unflushed = false;

 private:
  static constexpr size_t kMostWaiting = 256;

  struct Waiting {
    Operation operation;
    uint64_t fences;
  };

  struct Remote {
    uint64_t address;
    uint32_t key;
  };

  // The local side of one work request.
  struct Piece {
    ibv_sge buffer;
    unsigned flags;
    Pending pending;
  };

  bool may_start(const Waiting& next);

  // Each returns true once the operation has been posted in full, and may be called again if not.
  bool issue(Operation& operation);
  bool issue(Transfer& transfer);
  bool issue(AtomicAttempt& attempt);
  bool issue(Post& post);
  bool issue(Flush& flush);
  bool issue(Notice& notice) { return send(notice, {}); }

  bool send(Notice notice, std::span<const std::byte> rest);
  bool ask_cpu(const AtomicAttempt& attempt);
  uint64_t& last_written(Location word) noexcept {
    return last_written_[word.offset % last_written_.size()];
  }
  void finish_atomic(AtomicAttempt attempt, uint64_t old);
  void post(ibv_wr_opcode opcode, Piece piece, Remote remote);
  static ibv_send_wr request_for(ibv_wr_opcode opcode, ibv_sge& buffer, unsigned flags,
                                 Remote remote) noexcept {
    ibv_send_wr request;  // Zeroing the unions that go unused would double the cost of a put.
    request.next = nullptr;
    request.sg_list = &buffer;
    request.num_sge = buffer.length > 0 ? 1 : 0;
    request.opcode = opcode;
    request.send_flags = flags;
    request.wr.rdma = {remote.address, remote.key};
    return request;
  }

  const Window* window_at(Location where);
  std::optional<Piece> next_piece(Transfer& transfer, size_t bytes);
  std::optional<Piece> copy_of(std::span<const std::byte> bytes) const;
  std::optional<Piece> bounce(size_t bytes) const;

  int pe_;
  const Station& station_;
  SendQueue sends_;
  std::pmr::deque<Waiting> waiting_{&station_.pool};
  std::pmr::deque<Operation> urgent_{&station_.pool};
  uint64_t begun_ = 0;
  uint64_t settled_ = 0;

  net::WindowTable<Window> windows_;
  bool window_wanted_ = false;

  uint64_t fences_ = 0;
  size_t atomics_under_way_ = 0;
  std::pmr::deque<AtomicAttempt> with_the_cpu_{&station_.pool};
  // What our loops last left in words, by offset. For a signal that is the right first guess.
  std::array<uint64_t, 61> last_written_{};
  std::optional<Remote> unflushed_write_;
  Segment last_written_segment_{};
};

}  // namespace pgas::verbs
