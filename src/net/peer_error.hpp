#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <string>

#include "core/error.hpp"
#include "core/os/event_fd.hpp"

namespace pgas::net {

// The first trouble with a peer. From then on nothing moves, and the service thread ends the job.
// Any thread may call anything.
class PeerError {
 public:
  using Clock = std::chrono::steady_clock;

  explicit PeerError(const EventFd& service_wakeup) noexcept : service_wakeup_(service_wakeup) {}

  explicit operator bool() const noexcept { return noted_.load(std::memory_order_acquire); }

  void note(std::string cause, std::chrono::milliseconds grace) noexcept {
    const std::lock_guard lock(mutex_);
    if (noted_ || ignoring_) return;
    cause_ = std::move(cause);
    due_ = Clock::now() + grace;
    noted_ = true;
    service_wakeup_.signal();
  }

  void ignore_from_now_on() noexcept { ignoring_ = true; }

  void throw_if_due() const {
    if (*this && Clock::now() >= due_) throw Error("{}", cause_);
  }

 private:
  const EventFd& service_wakeup_;
  std::mutex mutex_;
  std::atomic<bool> noted_ = false;
  std::atomic<bool> ignoring_ = false;
  std::string cause_;
  Clock::time_point due_;
};

}  // namespace pgas::net
