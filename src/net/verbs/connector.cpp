#include "net/verbs/connector.hpp"

#include <algorithm>

#include "core/bootstrap.hpp"

namespace pgas::verbs {
namespace {

constexpr int kResolveMilliseconds = 2000;
constexpr int kMostAttempts = 3;
constexpr int kEventsAtATime = 16;

// The kernel would go on calling a silent host for minutes.
constexpr std::chrono::seconds kPatience{20};

// A host that dies says nothing, so retries must end: 7 would be for ever on some devices. Each
// waits 4 us << 18, about a second.
constexpr uint8_t kRetries = 6;
constexpr uint8_t kAckTimeout = 18;

// An empty receive queue is soon refilled, so wait for it without limit, 0.64 ms at a time.
constexpr uint8_t kRetryUntilReady = 7;
constexpr uint8_t kNotReadyDelay = 12;

// Sent back with a rejection, it tells a PE that the call in the other direction is the one to
// last.
constexpr Greeting kCrossed{{0x70676173, 0x63726f7373}, 0};

}  // namespace

Listening Connector::listening_of(int pe) const {
  return published_as<Listening>(host_.address_of(pe), pe);
}

Connector::Connection& Connector::connection_to(int pe) {
  if (established_ == connections_.size()) last_headway_ = std::chrono::steady_clock::now();
  return connections_.try_emplace(pe, Connection{pe, Connection::State::kAwaitingTheirCall})
      .first->second;
}

void Connector::connect(int pe) {
  if (!connections_.contains(pe)) call(connection_to(pe));
}

void Connector::note_traffic_on(const ibv_qp* pair) const {
  for (const auto& [pe, connection] : connections_) {
    if (connection.state == Connection::State::kAnswered && connection.pair.handle == pair) {
      rdma_notify(connection.id.get(), IBV_EVENT_COMM_EST);  // It fails only if there is no need.
    }
  }
}

bool Connector::watch_deadline() {
  if (established_ == connections_.size()) return false;
  if (std::chrono::steady_clock::now() - last_headway_ > kPatience) {
    const auto late = std::ranges::find_if(connections_, [](const auto& entry) {
      return entry.second.state != Connection::State::kUp;
    });
    callbacks_.lost(
        fmt::format("PE {} has not answered a connection from {} in {} s; check that it is alive, "
                    "and on the same fabric",
                    late->first, device_.name(), kPatience.count()));
  }
  return true;
}

void Connector::call(Connection& connection) {
  rdma_cm_id* id = nullptr;
  checked(rdma_create_id(device_.events(), &id, &connection, RDMA_PS_TCP), "create an RDMA id");
  connection.id.reset(id);
  connection.state = Connection::State::kCalling;
  ++connection.attempts;

  sockaddr_in6 from = device_.listening().address;
  from.sin6_port = 0;  // A sockaddr_in has its port in the same place.
  Listening peer = listening_of(connection.pe);
  checked(rdma_resolve_addr(id, reinterpret_cast<sockaddr*>(&from),
                            reinterpret_cast<sockaddr*>(&peer.address), kResolveMilliseconds),
          fmt::format("look for PE {} from {}", connection.pe, device_.name()));
}

void Connector::handle_events() {
  rdma_cm_event* raw = nullptr;
  for (int left = kEventsAtATime; left > 0 && rdma_get_cm_event(device_.events(), &raw) == 0;
       --left) {
    const rdma_conn_param& given = raw->param.conn;
    const Event event{raw->event, raw->id, raw->status,
                      Greeting::in(given.private_data, given.private_data_len)};
    rdma_ack_cm_event(raw);
    handle(event);
  }
}

void Connector::handle(const Event& event) {
  if (event.type == RDMA_CM_EVENT_CONNECT_REQUEST)
    return answer(ConnectionId(event.id), event.greeting);
  if (event.type == RDMA_CM_EVENT_DEVICE_REMOVAL)
    throw Error("{} has been removed", device_.name());
  if (event.id->context == nullptr) return;  // The listener's.

  Connection& connection = *static_cast<Connection*>(event.id->context);
  switch (event.type) {
    case RDMA_CM_EVENT_ADDR_RESOLVED:
      checked(rdma_resolve_route(event.id, kResolveMilliseconds),
              fmt::format("find a route to PE {}", connection.pe));
      break;
    case RDMA_CM_EVENT_ROUTE_RESOLVED:
      return greet(connection);
    case RDMA_CM_EVENT_ESTABLISHED:
      return establish(connection);
    case RDMA_CM_EVENT_DISCONNECTED:
      return callbacks_.lost(
          fmt::format("PE {} has closed its connection; it may have died", connection.pe));
    case RDMA_CM_EVENT_ADDR_ERROR:
    case RDMA_CM_EVENT_ROUTE_ERROR:
    case RDMA_CM_EVENT_CONNECT_ERROR:
    case RDMA_CM_EVENT_UNREACHABLE:
    case RDMA_CM_EVENT_REJECTED:
      return retry(connection, event);
    default:
      break;
  }
}

void Connector::greet(Connection& connection) {
  create_queue_pair(connection);
  const Listening peer = listening_of(connection.pe);
  const Greeting greeting{peer.secret, host_.pe};
  rdma_conn_param parameters = parameters_for(peer);
  parameters.private_data = &greeting;
  parameters.private_data_len = sizeof greeting;
  checked(rdma_connect(connection.id.get(), &parameters),
          fmt::format("connect to PE {}", connection.pe));
}

void Connector::answer(ConnectionId id, const Greeting& greeting) {
  using State = Connection::State;
  const int pe = greeting.pe;
  if (!greeting.is_from_job(device_.listening().secret, host_.n_pes)) {
    rdma_reject(id.get(), nullptr, 0);
    return;
  }
  Connection& connection = pe == host_.pe ? loopback_ : connection_to(pe);
  // When both call at once, the lower PE's call is the one that lasts.
  if (connection.state == State::kUp || (pe > host_.pe && connection.state == State::kCalling)) {
    rdma_reject(id.get(), &kCrossed, sizeof kCrossed);
    return;
  }
  connection.state = State::kAnswered;
  connection.id = std::move(id);
  connection.id->context = &connection;
  create_queue_pair(connection);
  rdma_conn_param parameters = parameters_for(listening_of(pe));
  checked(rdma_accept(connection.id.get(), &parameters), fmt::format("accept PE {}", pe));
}

void Connector::establish(Connection& connection) {
  connection.state = Connection::State::kUp;
  // librdmacm chooses the longest delay there is.
  ibv_qp_attr attributes{};
  attributes.min_rnr_timer = kNotReadyDelay;
  succeed(ibv_modify_qp(connection.pair.handle, &attributes, IBV_QP_MIN_RNR_TIMER),
          "tune a queue pair");
  if (connection.pe != host_.pe) host_.counters.connections.add();
  if (&connection == &loopback_) return;
  ++established_;
  last_headway_ = std::chrono::steady_clock::now();
  callbacks_.connected(connection.pe, connection.pair);
}

void Connector::retry(Connection& connection, const Event& event) {
  // In any other state the queue pair may be in use, or the peer may think so.
  const bool calling = connection.state == Connection::State::kCalling;
  if (calling && event.type == RDMA_CM_EVENT_REJECTED && event.greeting.secret == kCrossed.secret) {
    connection.state = Connection::State::kAwaitingTheirCall;
    connection.id.reset();
  } else if (calling && connection.attempts < kMostAttempts) {
    call(connection);
  } else {
    callbacks_.lost(
        fmt::format("cannot connect to PE {} from {} in {} attempts ({}, status {}); "
                    "check that it is alive, and on the same fabric",
                    connection.pe, device_.name(), connection.attempts, rdma_event_str(event.type),
                    event.status));
  }
}

void Connector::create_queue_pair(Connection& connection) const {
  rdma_cm_id* id = connection.id.get();
  uint8_t timeout = kAckTimeout;
  checked(rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT, &timeout, sizeof timeout),
          "set a connection's timeout");
  // No query tells how much a device can send inline.
  for (const uint32_t inline_bytes : {uint32_t{kReceiveBytes}, 64U, 0U}) {
    ibv_qp_init_attr attributes = queues_.queue_pair_attributes();
    attributes.cap.max_inline_data = inline_bytes;
    if (rdma_create_qp(id, device_.domain(), &attributes) == 0) {
      connection.pair = {id->qp, attributes.cap};
      return;
    }
  }
  throw Error(
      "cannot create a queue pair to PE {}, after {} others: {}; {} allows {} for the whole "
      "host, and each pins memory under `ulimit -l`. Run fewer PEs on a host, or have each "
      "talk to fewer peers",
      connection.pe, connections_.size() - 1, describe_errno(errno), device_.name(),
      device_.limits().max_qp);
}

rdma_conn_param Connector::parameters_for(const Listening& peer) const {
  rdma_conn_param parameters{};
  parameters.initiator_depth = std::min(peer.reads_in_flight, device_.listening().reads_in_flight);
  parameters.responder_resources = parameters.initiator_depth;
  parameters.retry_count = kRetries;
  parameters.rnr_retry_count = kRetryUntilReady;
  return parameters;
}

}  // namespace pgas::verbs
