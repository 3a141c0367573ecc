#pragma once

#include <deque>

#include "net/ofi/connection.hpp"
#include "net/ofi/sentinels.hpp"
#include "net/tcp/accept_filter.hpp"

namespace pgas::ofi {

// What the workers of a PE have in common.
struct Guards {
  uint64_t secret = 0;  // Without it a message is dropped.
  std::optional<AcceptFilter> filter;
  std::optional<Sentinels> sentinels;
};

// Drives one worker's endpoint.
class OfiDriver final : public net::Driver {
 public:
  OfiDriver(Endpoint& endpoint, int worker, Guards& guards, net::DriverEvents& events);

  bool poll() override;
  bool arm(bool all) override;
  void connect(int pe, const net::Address& address) override;
  std::vector<int> descriptors() override;
  std::chrono::milliseconds handle_events(std::span<const pollfd> descriptors) override;

 private:
  size_t read_batch();
  void take_error();
  void on_receive(Slot& receive, size_t bytes) noexcept;
  void post_receives();
  void wake_after(std::chrono::nanoseconds pause) const noexcept;

  Endpoint& endpoint_;
  Guards& guards_;
  net::DriverEvents& events_;
  Transmitter transmitter_;
  std::vector<Slot*> idle_receives_;
  std::deque<OfiConnection> connections_;
  File timer_;  // Wakes the service thread where the provider may not.
  std::chrono::nanoseconds pause_;
  bool relies_on_descriptor_ = false;  // The service thread may sleep with no timer.
  std::atomic<int> error_of_no_peer_ = 0;
  std::optional<std::chrono::steady_clock::time_point> error_seen_at_;  // By the service thread.
};

}  // namespace pgas::ofi
