#pragma once

#include <mutex>
#include <vector>

#include "core/os/thread.hpp"
#include "net/adapter.hpp"
#include "net/links.hpp"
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
  bool put_at_once(int pe, Location dest, std::span<const std::byte> source) override;
  bool get(int pe, void* dest, Location source, size_t bytes, Completion* completion) override;
  bool atomic(int pe, Location target, const Atomic& operation, void* fetched,
              Completion* completion) override;
  bool post(int pe, Location dest, uint64_t word, std::span<const std::byte> rest) override;
  std::unique_ptr<Exposure> expose(std::span<const std::byte> memory) override;
  bool get_exposed(int pe, std::span<std::byte> dest, uint64_t address, uint32_t key,
                   Completion& completion) override;
  void fence() override;
  void quiet() override;
  void start_quiet(int pe, Completion& completion) override;
  bool register_memory(Location start, std::span<std::byte> memory) override;
  void unregister_memory(Location start) override;
  bool poll() override;
  void listen(Listener listener) override;
  void expect_sleep() override { queues_.watch_for_any_notice(); }
  void expect_departures() override;

 private:
  // ---- With the mutex held, in network.cpp ----

  bool submit(Link& link, Operation operation, Completion* completion, bool owes_flush);
  void owe_flush(Link& link);
  void enqueue(Link& link, Operation operation);
  Link& link_to(int pe) { return links_.to(pe, station_); }
  void note_if_stalled(Link& link);
  bool progress();
  void on_send(const ibv_wc& completion);
  void on_notice(std::span<const std::byte> bytes);

  // ---- The service thread, in service.cpp ----

  void serve(const std::stop_token& stop);
  int serve_once();
  void handle_device_events();

  NetworkHost host_;
  const Device& device_;
  net::Alarm alarm_;

  std::mutex mutex_;
  OwnWindows windows_;
  Queues queues_;
  std::pmr::unsynchronized_pool_resource pool_;
  Station station_;
  net::Links<Link> links_{alarm_};
  std::vector<Link*> stalled_;
  uint64_t fences_ = 0;
  Listener listener_;
  int ticks_left_ = 0;  // For which the service thread goes on polling.
  net::Loss loss_{alarm_};
  net::Heartbeat heartbeat_;

  Connector connector_;
  Thread service_thread_;
};

}  // namespace pgas::verbs
