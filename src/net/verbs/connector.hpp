#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <unordered_map>

#include "core/periodic.hpp"
#include "net/verbs/call_schedule.hpp"
#include "net/verbs/connection.hpp"
#include "net/verbs/path.hpp"
#include "net/verbs/queue_pair_factory.hpp"

namespace pgas::verbs {

// Makes and accepts connections, one for each pair of PEs. Only the service thread uses it.
class Connector {
 public:
  struct Config {
    const net::DriverConfig& job;
    const Settings& settings;
    const Device& device;
    const Listener& listener;
    int worker;
    QueuePairFactory queue_pairs;
    std::function<void(int pe, const QueuePair& pair)> on_connected;
    net::DriverEvents& events;
  };

  explicit Connector(Config config);

  // Does nothing if there is a connection to `pe`, or one is under way.
  void connect(int pe, const net::Address& address);

  // Handles a few events, as each may take a while and traffic must not wait for a burst of them.
  void handle_events();

  // For data that arrives before the peer's ready-to-use message, which may have been lost.
  void note_traffic_on(const ibv_qp* pair) const;

  // Starts the calls that are due, and reports a host that is silent. Returns how soon it must be
  // called again.
  std::chrono::milliseconds advance();

 private:
  // Deadlines are counted in these periods, as a clock also runs while this PE is stopped.
  static constexpr std::chrono::milliseconds kLookPeriod{500};
  using Looks = int64_t;

  // Strictly, a port of a host.
  struct Host {
    int resolve_route(rdma_cm_id* id) noexcept;
    void end_probe() noexcept;

    IpAddress address;
    std::set<int> pending{};  // The PEs there whose connections are under way.
    std::optional<Path> path{};
    ConnectionId probe{};  // It finds the path, or knocks, for all of them.
    bool knocks = false;
    Looks heard_at = 0;
    Looks next_knock = 0;
  };

  enum class State { kScheduled, kAwaitingPath, kCalling, kAwaitingTheirCall, kAnswered, kUp };

  struct Handshake {
    int pe;
    State state = State::kAwaitingTheirCall;
    Host* host = nullptr;
    bool can_call = false;  // Otherwise `peer` has only the parameters that came with its call.
    WorkerAddress peer{};
    ConnectionId id{};
    QueuePair pair{};
    int failures = 0;
    Looks failing_since = 0;
    std::string last_failure{};
  };

  // A copy of an rdma_cm_event, which must be acknowledged before its id can be destroyed.
  struct Event {
    rdma_cm_event_type type;
    rdma_cm_id* id;
    int status;
    ConnectRequest request;

    std::string describe() const;
  };

  WorkerAddress address_in(const net::Address& all, int pe) const;
  Handshake& handshake_with(int pe, const sockaddr* address);
  void settle(Handshake& handshake);

  void schedule(Handshake& handshake);
  void start_due_calls();
  void call(Handshake& handshake);
  bool shares_paths() const noexcept;
  ConnectionId create_id(void* context) const;
  int resolve_address(rdma_cm_id* id, const void* address) const;
  void request_connection(Handshake& handshake);
  void answer(ConnectionId id, const ConnectRequest& request);
  void create_queue_pair(Handshake& handshake);
  rdma_conn_param parameters_for(const WorkerAddress& peer) const;
  void establish(Handshake& handshake);

  void handle(const Event& event);
  void on_error(Handshake& handshake, const Event& event);
  void retry(Handshake& handshake, std::string cause);
  void give_up(const Handshake& handshake) const;
  std::chrono::milliseconds time_without_headway(Looks since) const noexcept;
  std::chrono::milliseconds timeout() const noexcept;

  void watch(Host& host);
  void start_probe(Host& host);
  void on_probe_event(Host& host, const Event& event);
  void on_probe_failure(Host& host, const std::string& cause);
  void on_knock_refused(Host& host);
  std::vector<Handshake*> pending_in(const Host& host, State state);

  Config config_;
  CallSchedule schedule_;
  Periodic look_{kLookPeriod};
  Looks looks_ = 0;
  Looks headway_at_ = 0;  // When the latest connection was made.
  size_t pending_ = 0;
  std::map<IpAddress, Host> hosts_;
  std::unordered_map<int, Handshake> handshakes_;
  // The far end of our connection to ourselves, through which our atomics reach our own adapter.
  Handshake loopback_{config_.job.pe};
};

}  // namespace pgas::verbs
