#pragma once

#include <pgas/am.h>

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "core/progress/biased_mutex.hpp"

namespace pgas {

class Request;

// The requests that are done, and whose callbacks have yet to run. Any thread may add to it.
class ReadyList {
 public:
  bool empty() const noexcept { return newest_.load(std::memory_order_relaxed) == nullptr; }
  inline void add(Request& request) noexcept;
  inline void move_to(std::vector<Request*>& requests);

 private:
  std::atomic<Request*> newest_ = nullptr;
};

// Anything under way that someone can wait for: a count of pending operations, a status, and
// perhaps a callback. Transfers, flushes, messages and collectives all use it.
class Request {
 public:
  struct Callback {
    pgas_callback function;
    void* user;
    uint64_t serial;  // Callbacks that are due together run in this order.
  };

  // Which tagged messages a receive or a probe is for.
  struct Pattern {
    int rank;  // Or PGAS_ANY_PE.
    uint64_t tag;
    uint64_t ignore;

    bool matches(const pgas_receipt& message) const noexcept {
      return (rank == PGAS_ANY_PE || rank == message.source) &&
             ((tag ^ message.tag) & ~ignore) == 0;
    }
  };

  struct Posting {
    int channel;
    Pattern pattern;
    uint64_t serial;
  };

  explicit Request(size_t pending) noexcept : pending_(pending) {}

  void expect() noexcept { pending_.fetch_add(1, std::memory_order_relaxed); }
  // After the last one the owner may destroy the request at once, so touch it no more.
  void complete() noexcept {
    if (pending_.fetch_sub(1, std::memory_order_acq_rel) == kHasCallback + 1) ready_->add(*this);
  }
  // Cheaper than complete(), for as long as no other thread can see the request.
  void complete_unshared() noexcept { pending_.store(pending() - 1, std::memory_order_relaxed); }

  size_t pending() const noexcept {
    return pending_.load(std::memory_order_acquire) & ~kHasCallback;
  }
  bool done() const noexcept { return pending() == 0; }

  // Puts the request on `ready` as soon as it is done, which may be now.
  void set_callback(const Callback& callback, ReadyList& ready) noexcept {
    callback_ = callback;
    ready_ = &ready;
    if (pending_.fetch_or(kHasCallback, std::memory_order_acq_rel) == 0) ready.add(*this);
  }
  const Callback& callback() const noexcept { return callback_; }

  // These two are final once it is done. Only a receive has a receipt.
  pgas_status status = PGAS_OK;
  std::optional<pgas_receipt> receipt;

  // Set while a receive is posted and unmatched.
  std::optional<Posting> posting;

 private:
  friend ReadyList;

  static constexpr size_t kHasCallback = ~(SIZE_MAX >> 1);

  std::atomic<size_t> pending_;
  // Set only by set_callback(), which spares most requests the stores.
  Callback callback_;
  ReadyList* ready_;
  Request* older_;
};

void ReadyList::add(Request& request) noexcept {
  request.older_ = newest_.load(std::memory_order_relaxed);
  while (!newest_.compare_exchange_weak(request.older_, &request)) {
  }
}

void ReadyList::move_to(std::vector<Request*>& requests) {
  for (Request* next = newest_.exchange(nullptr); next != nullptr; next = next->older_) {
    requests.push_back(next);
  }
}

// Keeps the program's requests for reuse, so that starting an operation seldom allocates. Any
// thread may use it.
class RequestPool {
 public:
  // The request has one operation pending, which its starter completes.
  Request& take() {
    const std::lock_guard lock(mutex_);
    if (free_.empty()) return all_.emplace_back(1);
    Request* request = free_.back();
    free_.pop_back();
    return *std::construct_at(request, 1);
  }

  void give_back(Request& request) {
    const std::lock_guard lock(mutex_);
    free_.push_back(&request);
  }

 private:
  static_assert(std::is_trivially_destructible_v<Request>);

  BiasedMutex mutex_;
  std::deque<Request> all_;
  std::vector<Request*> free_;
};

}  // namespace pgas
