#pragma once

#include <functional>
#include <string>
#include <unordered_map>

#include "net/adapter.hpp"
#include "net/service.hpp"
#include "net/verbs/queues.hpp"
#include "net/verbs/send_queue.hpp"

namespace pgas::verbs {

// Makes and accepts connections, one for each pair of PEs. Only the service thread uses it.
class Connector {
 public:
  // Silence is counted in these, not by the clock, which also runs while this PE is stopped.
  using Look = net::Periodic<500>;

  struct Callbacks {
    std::function<void(int pe, const QueuePair& pair)> connected;
    std::function<void(std::string cause)> lost;
  };

  Connector(const NetworkHost& host, const Device& device, const Queues& queues,
            Callbacks callbacks)
      : host_(host), device_(device), queues_(queues), callbacks_(std::move(callbacks)) {}

  // Does nothing if there is a connection to `pe`, or one is under way.
  void connect(int pe);

  // Handles a few events, as each may take a while and traffic must not wait for a burst of them.
  void handle_events();

  // Data has come before the caller's confirmation, which may have been lost.
  void note_traffic_on(const ibv_qp* pair) const;

  // Returns whether any connection is still under way, and reports a loss if its host is silent.
  bool watch_for_silence();

 private:
  struct Connection {
    int pe;
    enum class State { kCalling, kAwaitingTheirCall, kAnswered, kUp } state;
    ConnectionId id{};
    QueuePair pair{};
    int attempts = 0;
    int silent_looks = 0;
    ConnectionId knock{};
  };

  // What is needed of an event after it has been acknowledged, which must come before any destroy.
  struct Event {
    rdma_cm_event_type type;
    rdma_cm_id* id;
    int status;
    Greeting greeting;
  };

  void handle(const Event& event);
  Connection& connection_to(int pe);
  ConnectionId look_for(Connection& connection, sockaddr_in6 address) const;
  void call(Connection& connection);
  void greet(Connection& connection);
  void answer(ConnectionId id, const Greeting& greeting);
  void establish(Connection& connection);
  void retry(Connection& connection, const Event& event);
  void note_silence(Connection& connection);
  void on_knock_event(Connection& connection, rdma_cm_event_type type);
  void create_queue_pair(Connection& connection) const;
  rdma_conn_param parameters_for(const Listening& peer) const;
  Listening listening_of(int pe) const;

  const NetworkHost& host_;
  const Device& device_;
  const Queues& queues_;
  Callbacks callbacks_;
  size_t established_ = 0;
  size_t established_at_last_look_ = 0;
  Look look_;
  std::unordered_map<int, Connection> connections_;
  // The far end of our connection to ourselves, through which our atomics reach our own adapter.
  Connection loopback_{host_.pe, Connection::State::kAwaitingTheirCall};
};

}  // namespace pgas::verbs
