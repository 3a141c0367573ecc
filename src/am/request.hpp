#pragma once

#include <pgas/am.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "am/outbox.hpp"

namespace pgas::am {

// Something under way that the program can wait for.
class Request {
 public:
  // For a send that is over once its record has been posted.
  void await_post(const Outbox& outbox, Outbox::Ticket ticket) noexcept {
    outbox_ = &outbox;
    ticket_ = ticket;
  }

  // For puts and gets, which must all be given this before anyone asks.
  Completion& await_transfers() noexcept {
    finish();
    return transfers_;
  }

  // Its owner may destroy it at once, so touch it no more.
  void finish() noexcept { finished_.store(true, std::memory_order_release); }

  // Any thread may ask.
  bool done() const noexcept {
    return outbox_ != nullptr ? outbox_->has_posted(ticket_)
                              : finished_.load(std::memory_order_acquire) && transfers_.done();
  }

  bool is_transferring() const noexcept { return !transfers_.done(); }

  // These are for receives, and are final once it is done.
  pgas_status status = PGAS_OK;
  std::optional<pgas_receipt> receipt;

  // Set while a receive is posted and unmatched.
  std::optional<int> posted_on_channel;

  bool of_a_channel = true;  // And so from the engine's pool.

 private:
  std::atomic<bool> finished_ = false;
  const Outbox* outbox_ = nullptr;
  Outbox::Ticket ticket_ = 0;
  Completion transfers_;
};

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

  std::vector<const Request*> transferring() const {
    std::vector<const Request*> found;
    for (const Request& request : all_) {
      if (request.is_transferring()) found.push_back(&request);
    }
    return found;
  }

  bool all_done() const noexcept { return std::ranges::all_of(all_, &Request::done); }

 private:
  static_assert(std::is_trivially_destructible_v<Request>);

  std::deque<Request> all_;
  std::vector<Request*> free_;
};

}  // namespace pgas::am
