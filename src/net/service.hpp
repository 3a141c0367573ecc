// What the backends' service threads have in common.
#pragma once

#include <sys/eventfd.h>

#include <chrono>
#include <condition_variable>
#include <optional>
#include <string>

#include "core/error.hpp"
#include "core/os/file.hpp"

namespace pgas::net {

using Clock = std::chrono::steady_clock;

// A PE that has gone is first seen here. But its launcher knows why, and the job may even be
// ending well, so the launcher gets this long to end it first.
inline constexpr std::chrono::seconds kLaunchersTurn{2};

// Returns whether the thread was told to stop within that time.
inline bool is_stopped_soon(const std::stop_token& stop) {
  std::mutex unused;
  std::unique_lock lock(unused);
  std::condition_variable_any().wait_for(lock, stop, kLaunchersTurn, [] { return false; });
  return stop.stop_requested();
}

// Rouses a service thread that sleeps on descriptors.
class Alarm {
 public:
  int descriptor() const noexcept { return event_.get(); }
  void ring() const noexcept { eventfd_write(descriptor(), 1); }
  void silence() const noexcept {
    eventfd_t rings = 0;
    eventfd_read(descriptor(), &rings);
  }

 private:
  File event_ = File::adopt(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "create an event");
};

// Is due at most once in a period, and does not catch up.
template <int Milliseconds>
class Periodic {
 public:
  static constexpr std::chrono::milliseconds kPeriod{Milliseconds};

  bool is_due() noexcept {
    const Clock::time_point now = Clock::now();
    if (now - last_ < kPeriod) return false;
    last_ = now;
    return true;
  }

 private:
  Clock::time_point last_ = Clock::now();
};

// A host that dies or is cut off says nothing, and a PE that only waits would never find out. So
// idle connections carry something now and then, which the peer's adapter alone acknowledges.
using Heartbeat = Periodic<3000>;

// The first trouble with a peer.
class Loss {
 public:
  explicit Loss(const Alarm& alarm) noexcept : alarm_(alarm) {}

  explicit operator bool() const noexcept { return cause_.has_value(); }

  void note(std::string cause) {
    if (cause_ || expected_) return;
    cause_ = std::move(cause);
    when_ = Clock::now();
    alarm_.ring();
  }

  void expect() noexcept { expected_ = true; }

  void throw_if_ripe() const {
    if (cause_ && Clock::now() - when_ >= kLaunchersTurn) throw Error("{}", *cause_);
  }

 private:
  const Alarm& alarm_;
  std::optional<std::string> cause_;
  Clock::time_point when_;
  bool expected_ = false;
};

}  // namespace pgas::net
