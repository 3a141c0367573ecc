#pragma once

#include <functional>
#include <string>
#include <unordered_map>

#include "core/periodic.hpp"
#include "net/verbs/connection.hpp"

namespace pgas::verbs {

// Makes and accepts connections, one for each pair of PEs. Only the service thread uses it.
class Connector {
 public:
  // Silence is counted in these periods, as a clock also runs while this PE is stopped.
  static constexpr std::chrono::milliseconds kLookPeriod{500};

  struct Config {
    const net::DriverConfig& job;
    const Device& device;
    const Listener& listener;
    int worker;
    std::function<ibv_qp_init_attr()> queue_pair_attributes;
    std::function<void(int pe, const QueuePair& pair)> on_connected;
    net::DriverEvents& events;
  };

  explicit Connector(Config config) : config_(std::move(config)) {}

  // Does nothing if there is a connection to `pe`, or one is under way.
  void connect(int pe, const net::Address& address);

  // Handles a few events, as each may take a while and traffic must not wait for a burst of them.
  void handle_events();

  // For data that arrives before the peer's ready-to-use message, which may have been lost.
  void note_traffic_on(const ibv_qp* pair) const;

  // Returns whether any connection is still under way, and reports an error if its host is silent.
  bool watch_for_silence();

 private:
  struct Handshake {
    int pe;
    enum class State { kCalling, kAwaitingTheirCall, kAnswered, kUp } state;
    WorkerAddress peer{};
    ConnectionId id{};
    QueuePair pair{};
    int attempts = 0;
    int silent_looks = 0;
    ConnectionId host_probe{};
  };

  // A copy of an rdma_cm_event, which must be acknowledged before its id can be destroyed.
  struct Event {
    rdma_cm_event_type type;
    rdma_cm_id* id;
    int status;
    ConnectRequest request;
  };

  void handle(const Event& event);
  Handshake& handshake_with(int pe);
  ConnectionId look_for(Handshake& handshake, sockaddr_in6 address) const;
  void call(Handshake& handshake);
  void request_connection(Handshake& handshake);
  void answer(ConnectionId id, const ConnectRequest& request);
  void establish(Handshake& handshake);
  void retry(Handshake& handshake, const Event& event);
  void note_silence(Handshake& handshake);
  void on_probe_event(Handshake& handshake, rdma_cm_event_type type);
  void create_queue_pair(Handshake& handshake) const;
  rdma_conn_param parameters_for(const WorkerAddress& peer) const;
  WorkerAddress address_in(const net::Address& all, int pe) const;

  Config config_;
  size_t established_ = 0;
  size_t established_at_last_look_ = 0;
  Periodic look_{kLookPeriod};
  std::unordered_map<int, Handshake> handshakes_;
  // The far end of our connection to ourselves, through which our atomics reach our own adapter.
  Handshake loopback_{config_.job.pe, Handshake::State::kAwaitingTheirCall};
};

}  // namespace pgas::verbs
