#pragma once

#include <pgas/am.h>

#include <atomic>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "net/transport.hpp"

namespace pgas::am {

// Which tagged messages a receive or a probe is for.
struct Pattern {
  int rank;  // Or PGAS_ANY_PE.
  uint64_t tag;
  uint64_t ignore;

  bool matches(const pgas_receipt& message) const noexcept {
    return (rank == PGAS_ANY_PE || rank == message.source) && ((tag ^ message.tag) & ~ignore) == 0;
  }
};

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

// Something under way that the program can wait for. It starts with one operation pending, which
// finish() completes. Transports may be given it for more before that.
class Request : public Completion {
 public:
  struct Posting {
    int channel;
    Pattern pattern;
    uint64_t serial;
  };

  struct Continuation {
    pgas_callback callback;
    void* user;
    uint64_t serial;  // Callbacks that are due together run in this order.
  };

  Request() noexcept : Completion(1) {}

  // Its owner may destroy it at once, so touch it no more.
  void finish() noexcept { complete(); }
  void finish_unshared() noexcept { complete_unshared(); }

  // Puts it on `list` as soon as it is done.
  void continue_with(const Continuation& next, ReadyList& list) noexcept {
    continuation_ = next;
    list_ = &list;
    when_done([](Completion& self) noexcept {
      auto& request = static_cast<Request&>(self);
      request.list_->add(request);
    });
  }
  const Continuation& continuation() const noexcept { return continuation_; }

  // These are for receives, and are final once it is done.
  pgas_status status = PGAS_OK;
  std::optional<pgas_receipt> receipt;

  // Set while a receive is posted and unmatched.
  std::optional<Posting> posting;

  bool of_a_channel = true;  // And so from the engine's pool.
  uint64_t transfer_serial = 0;

 private:
  friend ReadyList;

  // Set only by continue_with(), which spares most requests the stores.
  Continuation continuation_;
  ReadyList* list_;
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

// Keeps requests for reuse, so that starting an operation seldom allocates.
class RequestPool {
 public:
  Request& take() {
    if (free_.empty()) return all_.emplace_back();
    Request* request = free_.back();
    free_.pop_back();
    return *std::construct_at(request);
  }

  void give_back(Request& request) { free_.push_back(&request); }

 private:
  static_assert(std::is_trivially_destructible_v<Request>);

  std::deque<Request> all_;
  std::vector<Request*> free_;
};

}  // namespace pgas::am
