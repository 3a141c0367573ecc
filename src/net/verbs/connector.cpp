#include "net/verbs/connector.hpp"

#include <algorithm>
#include <utility>

#include "bootstrap/bootstrap.hpp"

namespace pgas::verbs {
namespace {

constexpr int kResolveMilliseconds = 2000;
constexpr int kMostAttempts = 3;
constexpr int kEventsAtATime = 16;

// The kernel would retry a connection to a silent host for minutes.
constexpr std::chrono::seconds kLongestSilence{20};
constexpr std::chrono::seconds kSilenceBeforeProbing{4};

// A host that dies says nothing, so retries must end: 7 would be for ever on some devices. Each
// waits 4 us << 18, about a second.
constexpr uint8_t kRetries = 6;
constexpr uint8_t kAckTimeout = 18;

// An empty receive queue is soon refilled, so wait for it without limit, 0.64 ms at a time.
constexpr uint8_t kRetryUntilReady = 7;
constexpr uint8_t kNotReadyDelay = 12;

// Sent with a rejection when two requests cross: the request in the other direction wins.
constexpr ConnectRequest kCrossed{{0x70676173, 0x63726f7373}, 0, {}};
// Sent with a rejection by a PE that has all the connections that it may have.
constexpr ConnectRequest kFull{{0x70676173, 0x66756c6c}, 0, {}};

sockaddr_in6 without_port(sockaddr_in6 address) {
  address.sin6_port = 0;  // A sockaddr_in has its port in the same place.
  return address;
}

}  // namespace

WorkerAddress Connector::address_in(const net::Address& all, int pe) const {
  const size_t start =
      std::min(all.size(), static_cast<size_t>(config_.worker) * sizeof(WorkerAddress));
  const std::span rest = std::span(all).subspan(start);
  return published_as<WorkerAddress>(rest.first(std::min(rest.size(), sizeof(WorkerAddress))), pe);
}

Connector::Handshake& Connector::handshake_with(int pe) {
  return handshakes_.try_emplace(pe, Handshake{pe, Handshake::State::kAwaitingTheirCall})
      .first->second;
}

void Connector::connect(int pe, const net::Address& address) {
  if (handshakes_.contains(pe)) return;
  Handshake& handshake = handshake_with(pe);
  handshake.peer = address_in(address, pe);
  call(handshake);
}

void Connector::note_traffic_on(const ibv_qp* pair) const {
  for (const auto& [pe, handshake] : handshakes_) {
    if (handshake.state == Handshake::State::kAnswered && handshake.pair.handle == pair) {
      rdma_notify(handshake.id.get(), IBV_EVENT_COMM_EST);  // It fails only if there is no need.
    }
  }
}

bool Connector::watch_for_silence() {
  if (established_ == handshakes_.size()) return false;
  if (!look_.is_due()) return true;
  const bool headway = std::exchange(established_at_last_look_, established_) != established_;
  for (auto& [pe, handshake] : handshakes_) {
    if (headway) {
      handshake.silent_looks = 0;
    } else if (handshake.state != Handshake::State::kUp) {
      note_silence(handshake);
    }
  }
  return true;
}

// A PE that is stopped is as silent as a host that is cut off. To tell them apart we probe the
// host: we connect to port 0, where nobody can listen, and a live kernel refuses.
void Connector::note_silence(Handshake& handshake) {
  const auto silence = ++handshake.silent_looks * kLookPeriod;
  if (silence > kLongestSilence) {
    config_.events.on_peer_error(
        fmt::format("the host of PE {} has not answered a connection from {} in {} s; check that "
                    "it is alive, and on the same fabric",
                    handshake.pe, config_.device.name(), kLongestSilence.count()));
  } else if (silence >= kSilenceBeforeProbing && !handshake.host_probe) {
    handshake.host_probe = look_for(handshake, without_port(handshake.peer.listener));
  }
}

void Connector::on_probe_event(Handshake& handshake, rdma_cm_event_type type) {
  if (type == RDMA_CM_EVENT_ROUTE_RESOLVED) {
    rdma_conn_param none{};
    checked(rdma_connect(handshake.host_probe.get(), &none),
            fmt::format("call the host of PE {}", handshake.pe));
    return;
  }
  handshake.host_probe.reset();
  if (type != RDMA_CM_EVENT_REJECTED) return;
  handshake.silent_looks = 0;
  // Nothing else would tell us that the PE has died before its request arrived.
  if (handshake.state == Handshake::State::kAwaitingTheirCall) call(handshake);
}

ConnectionId Connector::look_for(Handshake& handshake, sockaddr_in6 address) const {
  rdma_cm_id* raw = nullptr;
  checked(rdma_create_id(config_.listener.events(), &raw, &handshake, RDMA_PS_TCP),
          "create an RDMA id");
  ConnectionId id(raw);
  sockaddr_in6 from = config_.device.ip_address();
  checked(rdma_resolve_addr(raw, reinterpret_cast<sockaddr*>(&from),
                            reinterpret_cast<sockaddr*>(&address), kResolveMilliseconds),
          fmt::format("look for PE {} from {}", handshake.pe, config_.device.name()));
  return id;
}

void Connector::call(Handshake& handshake) {
  handshake.id = look_for(handshake, handshake.peer.listener);
  handshake.state = Handshake::State::kCalling;
  ++handshake.attempts;
}

void Connector::handle_events() {
  rdma_cm_event* raw = nullptr;
  for (int left = kEventsAtATime;
       left > 0 && rdma_get_cm_event(config_.listener.events(), &raw) == 0; --left) {
    const rdma_conn_param& given = raw->param.conn;
    const Event event{raw->event, raw->id, raw->status,
                      ConnectRequest::in(given.private_data, given.private_data_len)};
    rdma_ack_cm_event(raw);
    handle(event);
  }
}

void Connector::handle(const Event& event) {
  if (event.type == RDMA_CM_EVENT_CONNECT_REQUEST)
    return answer(ConnectionId(event.id), event.request);
  if (event.type == RDMA_CM_EVENT_DEVICE_REMOVAL)
    throw Error("{} has been removed", config_.device.name());
  if (event.id->context == nullptr) return;  // The event is the listener's.

  Handshake& handshake = *static_cast<Handshake*>(event.id->context);
  if (event.type == RDMA_CM_EVENT_ADDR_RESOLVED) {
    checked(rdma_resolve_route(event.id, kResolveMilliseconds),
            fmt::format("find a route to PE {}", handshake.pe));
    return;
  }
  if (event.id == handshake.host_probe.get()) return on_probe_event(handshake, event.type);
  switch (event.type) {
    case RDMA_CM_EVENT_ROUTE_RESOLVED:
      return request_connection(handshake);
    case RDMA_CM_EVENT_ESTABLISHED:
      return establish(handshake);
    case RDMA_CM_EVENT_DISCONNECTED:
      return config_.events.on_peer_error(
          fmt::format("PE {} has closed its connection; it may have died", handshake.pe));
    case RDMA_CM_EVENT_ADDR_ERROR:
    case RDMA_CM_EVENT_ROUTE_ERROR:
    case RDMA_CM_EVENT_CONNECT_ERROR:
    case RDMA_CM_EVENT_UNREACHABLE:
    case RDMA_CM_EVENT_REJECTED:
      return retry(handshake, event);
    default:
      break;
  }
}

void Connector::request_connection(Handshake& handshake) {
  create_queue_pair(handshake);
  const ConnectRequest request{handshake.peer.secret, config_.job.pe,
                               config_.listener.address().parameters};
  rdma_conn_param parameters = parameters_for(handshake.peer);
  parameters.private_data = &request;
  parameters.private_data_len = sizeof request;
  checked(rdma_connect(handshake.id.get(), &parameters),
          fmt::format("connect to PE {}", handshake.pe));
}

void Connector::answer(ConnectionId id, const ConnectRequest& request) {
  using State = Handshake::State;
  const auto pe = static_cast<int>(request.pe);
  if (!request.is_from_job(config_.listener.address().secret, config_.job.n_pes)) {
    rdma_reject(id.get(), nullptr, 0);
    return;
  }
  if (!config_.events.admits(pe)) {
    rdma_reject(id.get(), &kFull, sizeof kFull);
    return;
  }
  Handshake& handshake = pe == config_.job.pe ? loopback_ : handshake_with(pe);
  // When two PEs connect to each other at once, the lower PE's request wins.
  if (handshake.state == State::kUp ||
      (pe > config_.job.pe && handshake.state == State::kCalling)) {
    rdma_reject(id.get(), &kCrossed, sizeof kCrossed);
    return;
  }
  handshake.state = State::kAnswered;
  handshake.id = std::move(id);
  handshake.id->context = &handshake;
  std::memcpy(&handshake.peer.listener, rdma_get_peer_addr(handshake.id.get()),
              sizeof handshake.peer.listener);
  handshake.peer.parameters = request.parameters;
  create_queue_pair(handshake);
  rdma_conn_param parameters = parameters_for(handshake.peer);
  if (rdma_accept(handshake.id.get(), &parameters) != 0) {
    config_.events.on_peer_error(
        fmt::format("cannot accept PE {}: {}; it may have died", pe, describe_errno(errno)));
  }
}

void Connector::establish(Handshake& handshake) {
  handshake.state = Handshake::State::kUp;
  handshake.host_probe.reset();
  // librdmacm chooses the longest delay there is.
  ibv_qp_attr attributes{};
  attributes.min_rnr_timer = kNotReadyDelay;
  succeed(ibv_modify_qp(handshake.pair.handle, &attributes, IBV_QP_MIN_RNR_TIMER),
          "tune a queue pair");
  if (&handshake == &loopback_) return;
  ++established_;
  config_.on_connected(handshake.pe, handshake.pair);
}

void Connector::retry(Handshake& handshake, const Event& event) {
  // In any other state the queue pair may be in use, or the peer may think so.
  const bool calling = handshake.state == Handshake::State::kCalling;
  const bool rejected = calling && event.type == RDMA_CM_EVENT_REJECTED;
  if (rejected && event.request.secret == kCrossed.secret) {
    handshake.state = Handshake::State::kAwaitingTheirCall;
    handshake.id.reset();
  } else if (rejected && event.request.secret == kFull.secret) {
    const int pe = handshake.pe;
    handshakes_.erase(pe);
    config_.events.on_refused(pe);
  } else if (calling && handshake.attempts < kMostAttempts) {
    call(handshake);
  } else {
    config_.events.on_peer_error(
        fmt::format("cannot connect to PE {} from {} in {} attempts ({}, status {}); "
                    "check that it is alive, and on the same fabric",
                    handshake.pe, config_.device.name(), handshake.attempts,
                    rdma_event_str(event.type), event.status));
  }
}

void Connector::create_queue_pair(Handshake& handshake) const {
  const PeerParameters& peer = handshake.peer.parameters;
  rdma_cm_id* id = handshake.id.get();
  uint8_t timeout = kAckTimeout;
  checked(rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT, &timeout, sizeof timeout),
          "set a connection's timeout");
  // No query tells how much a device can send inline.
  for (const uint32_t inline_bytes : {uint32_t{kReceiveBytes}, 64U, 0U}) {
    ibv_qp_init_attr attributes = config_.queue_pair_attributes();
    attributes.cap.max_inline_data = inline_bytes;
    if (rdma_create_qp(id, config_.device.domain(), &attributes) == 0) {
      handshake.pair = {id->qp, attributes.cap, {peer.flush_address, peer.flush_key}};
      return;
    }
  }
  throw Error(
      "cannot create a queue pair to PE {}, after {} others: {}; {} allows {} for the whole "
      "host, and each pins memory under `ulimit -l`. Run fewer PEs on a host, or have each "
      "talk to fewer peers",
      handshake.pe, handshakes_.size() - 1, describe_errno(errno), config_.device.name(),
      config_.device.limits().max_qp);
}

rdma_conn_param Connector::parameters_for(const WorkerAddress& peer) const {
  rdma_conn_param parameters{};
  parameters.initiator_depth = static_cast<uint8_t>(std::min(
      peer.parameters.reads_in_flight, config_.listener.address().parameters.reads_in_flight));
  parameters.responder_resources = parameters.initiator_depth;
  parameters.retry_count = kRetries;
  parameters.rnr_retry_count = kRetryUntilReady;
  return parameters;
}

}  // namespace pgas::verbs
