#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

#include "core/adapter.hpp"
#include "core/file.hpp"
#include "net/verbs/connector.hpp"
#include "net/verbs/link.hpp"

namespace pgas::verbs {

// The transport over reliable connections. The program's threads post and poll. A service thread
// sleeps on descriptors and does what cannot wait for them, so a computing PE stalls nobody.
class VerbsNetwork final : public Network {
 public:
  VerbsNetwork(NetworkHost host, const Device& device, size_t receives);

  bool put(int pe, Location dest, const void* source, size_t bytes,
           Completion* completion) override;
  bool get(int pe, void* dest, Location source, size_t bytes, Completion* completion) override;
  bool atomic(int pe, Location target, const Atomic& operation, void* fetched,
              Completion* completion) override;
  bool post(int pe, Location dest, uint64_t word, std::span<const std::byte> rest) override;
  void fence() override;
  void quiet() override;
  bool register_memory(Location start, std::span<std::byte> memory) override;
  bool poll() override;
  void listen(Listener listener) override;
  void expect_sleep() override { queues_.watch_for_any_notice(); }
  void expect_departures() override;

 private:
  using Clock = std::chrono::steady_clock;

  struct Loss {
    std::string cause;
    Clock::time_point when;
  };

  // ---- With the mutex held, in network.cpp ----

  bool submit(int pe, Operation operation, Completion* completion);
  void enqueue(Link& link, Operation operation);
  Link& link_to(int pe);
  void note_if_stalled(Link& link);
  bool progress();
  void on_send(const ibv_wc& completion);
  void on_notice(std::span<const std::byte> bytes);
  void note_loss(std::string cause);
  void wake_service_thread() const;

  // ---- The service thread, in service.cpp ----

  void serve(const std::stop_token& stop);
  int serve_once();
  void handle_device_events();

  NetworkHost host_;
  const Device& device_;
  File wake_;

  std::mutex mutex_;
  OwnWindows windows_;
  Queues queues_;
  Station station_;
  std::unordered_map<int, Link> links_;
  std::vector<Link*> stalled_;
  std::vector<Link*> unflushed_;
  std::vector<int> to_connect_;
  uint64_t fences_ = 0;
  Listener listener_;
  int ticks_left_ = 0;  // For which the service thread goes on polling.
  std::optional<Loss> loss_;
  bool departing_ = false;

  Connector connector_;
  std::jthread service_thread_;
};

}  // namespace pgas::verbs
