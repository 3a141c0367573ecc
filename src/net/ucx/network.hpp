#pragma once

#include <unistd.h>

#include <atomic>
#include <mutex>
#include <unordered_set>

#include "core/os/thread.hpp"
#include "net/links.hpp"
#include "net/ucx/link.hpp"

namespace pgas::ucx {

// The transport over UCP. The program's threads send and poll. While they do not, a service thread
// polls in their place, so a computing PE stalls nobody.
class UcxNetwork final : public Network {
 public:
  UcxNetwork(NetworkHost host, const Worker& worker);
  ~UcxNetwork() override;

  bool put(int pe, Location dest, const void* source, size_t bytes,
           Completion* completion) override;
  bool get(int pe, void* dest, Location source, size_t bytes, Completion* completion) override;
  bool atomic(int pe, Location target, const Atomic& operation, void* fetched,
              Completion* completion) override;
  bool post(int pe, Location dest, uint64_t word, std::span<const std::byte> rest) override;
  bool batches() const noexcept override { return true; }
  bool batch(int pe, const Update& update) override;
  std::unique_ptr<Exposure> expose(std::span<const std::byte> memory) override;
  bool get_exposed(int pe, std::span<std::byte> dest, uint64_t address, uint32_t key,
                   Completion& completion) override;
  void fence() override;
  void quiet() override;
  void start_quiet(int pe, Completion& completion) override;
  bool register_memory(Location start, std::span<std::byte> memory) override;
  void unregister_memory(Location start) override;
  bool pins_memory() const noexcept override { return station_.worker.has_rdma(); }
  bool poll() override;
  void listen(Listener listener) override;
  void expect_sleep() override;
  void expect_departures() override;

  // Gives what is queued a moment to leave. Once it returns, nothing polls UCX any more.
  void halt() noexcept;

 private:
  static constexpr std::chrono::milliseconds kLongestHold{2};
  static constexpr std::chrono::milliseconds kTimeToSendAtExit{1000};
  static constexpr std::chrono::milliseconds kTimeToStopPolling{100};

  // ---- In network.cpp ----

  template <class Give>
  bool submit(int pe, Give give);
  template <class Condition>
  void wait_briefly_until(std::chrono::milliseconds limit, Condition holds);
  void set_handler(ucp_am_recv_callback_t handler);
  ucs_status_t on_message(std::span<const std::byte> header, std::span<std::byte> payload,
                          bool only_described) noexcept;
  void hand_over_what_is_left();
  bool progress();

  // ---- The service thread, in service.cpp ----

  void serve(const std::stop_token& stop);
  void connect_new_links(const std::stop_token& stop);
  bool is_attended();
  int stand_in();
  void send_overdue_bundles();

  NetworkHost host_;
  pid_t process_ = getpid();
  net::Alarm alarm_;

  std::mutex mutex_;
  net::Loss loss_{alarm_};
  Station station_;
  net::Links<Link> links_{alarm_};
  uint64_t fences_ = 0;
  std::vector<std::vector<std::byte>> retired_keys_;  // An answer may still be carrying one.
  bool served_ = false;
  // When the service thread will send the bundles, unless the program has polled by then.
  std::optional<net::Clock::time_point> bundles_due_;

  Counter polls_;  // By the program's threads.
  std::atomic<bool> halted_ = false;
  std::atomic<bool> sleeper_ = false;
  std::atomic<bool> standing_in_ = false;  // The service thread sleeps on UCX's descriptor.

  // Only for the service thread.
  uint64_t polls_seen_ = 0;
  net::Heartbeat heartbeat_;
  std::unordered_set<std::string> watched_hosts_;

  Thread service_thread_;
};

}  // namespace pgas::ucx
