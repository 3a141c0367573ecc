#include "net/verbs/connector.hpp"

#include <algorithm>
#include <utility>

#include "bootstrap/bootstrap.hpp"

namespace pgas::verbs {
namespace {

using Clock = CallSchedule::Clock;

// The kernel spreads a fixed number of queries over this, so less would only send them faster.
constexpr int kResolveMilliseconds = 5000;
constexpr int kEventsAtATime = 16;
constexpr int kLooksBetweenKnocks = 4;

// A host that dies says nothing, so retries must end: 7 would be for ever on some devices.
constexpr uint8_t kRetries = 6;

// An empty receive queue is soon refilled, so wait for it without limit, 0.64 ms at a time.
constexpr uint8_t kRetryUntilReady = 7;
constexpr uint8_t kNotReadyDelay = 12;

// The status of a rejection by the kernel, which has nobody listening at that port.
constexpr int kNoListener = 8;

// Sent with a rejection when two requests cross: the request in the other direction wins.
constexpr ConnectRequest kCrossed{{0x70676173, 0x63726f7373}, 0, {}};
// Sent with a rejection by a PE that has all the connections that it may have.
constexpr ConnectRequest kFull{{0x70676173, 0x66756c6c}, 0, {}};

// librdmacm chooses the longest delay there is, 655 ms.
void shorten_not_ready_delay(ibv_qp* pair) {
  ibv_qp_attr attributes{};
  attributes.min_rnr_timer = kNotReadyDelay;
  succeed(ibv_modify_qp(pair, &attributes, IBV_QP_MIN_RNR_TIMER), "tune a queue pair");
}

std::string failure_of(std::string_view call) {
  return fmt::format("{}: {}", call, describe_errno(errno));
}

}  // namespace

std::string Connector::Event::describe() const {
  return fmt::format("{}, status {}", rdma_event_str(type), status);
}

int Connector::Host::resolve_route(rdma_cm_id* id) noexcept {
  return path ? path->give_to(id) : rdma_resolve_route(id, kResolveMilliseconds);
}

void Connector::Host::end_probe() noexcept {
  probe.reset();
  knocks = false;
}

Connector::Connector(Config config)
    : config_(std::move(config)),
      schedule_(static_cast<unsigned>(config_.listener.address().secret[0])) {}

WorkerAddress Connector::address_in(const net::Address& all, int pe) const {
  const size_t start =
      std::min(all.size(), static_cast<size_t>(config_.worker) * sizeof(WorkerAddress));
  const std::span rest = std::span(all).subspan(start);
  return published_as<WorkerAddress>(rest.first(std::min(rest.size(), sizeof(WorkerAddress))), pe);
}

Connector::Handshake& Connector::handshake_with(int pe, const sockaddr* address) {
  const auto [entry, added] = handshakes_.try_emplace(pe, Handshake{pe});
  if (added) {
    const IpAddress ip = IpAddress::of(address).value();
    Host& host = hosts_.try_emplace(ip, Host{ip}).first->second;
    if (host.pending.empty()) host.heard_at = looks_;
    host.pending.insert(pe);
    ++pending_;
    entry->second.host = &host;
  }
  return entry->second;
}

// For a handshake that is over, one way or the other.
void Connector::settle(Handshake& handshake) {
  schedule_.remove(handshake.pe);
  Host& host = *handshake.host;
  pending_ -= host.pending.erase(handshake.pe);
  headway_at_ = looks_;
  if (host.pending.empty()) host.end_probe();
}

// ---- Calling and answering ----

void Connector::connect(int pe, const net::Address& address) {
  const WorkerAddress peer = address_in(address, pe);
  Handshake& handshake = handshake_with(pe, reinterpret_cast<const sockaddr*>(&peer.listener));
  handshake.peer = peer;
  if (!std::exchange(handshake.can_call, true) && handshake.state == State::kAwaitingTheirCall) {
    schedule(handshake);
    start_due_calls();
  }
}

void Connector::schedule(Handshake& handshake) {
  handshake.state = State::kScheduled;
  schedule_.add(handshake.pe, handshake.failures, Clock::now());
}

void Connector::start_due_calls() {
  while (const std::optional<int> pe = schedule_.next(Clock::now())) call(handshakes_.at(*pe));
}

// On InfiniBand each route is a query to the fabric's one subnet administrator. And a path is the
// only way to give a connection a service level.
bool Connector::shares_paths() const noexcept {
  return config_.device.is_infiniband() || config_.settings.verbs_service_level.has_value();
}

void Connector::call(Handshake& handshake) {
  Host& host = *handshake.host;
  if (shares_paths() && !host.path) {
    handshake.state = State::kAwaitingPath;
    if (!host.probe) start_probe(host);
    return;
  }
  handshake.state = State::kCalling;
  handshake.id = create_id(&handshake);
  if (resolve_address(handshake.id.get(), &handshake.peer.listener) != 0) {
    retry(handshake, failure_of("rdma_resolve_addr"));
  }
}

// The answering end takes its traffic class and its service level from the request.
ConnectionId Connector::create_id(void* context) const {
  ConnectionId id = verbs::create_id(config_.listener.events(), context);
  if (const std::optional<int> wanted = config_.settings.verbs_traffic_class) {
    set_option(id.get(), RDMA_OPTION_ID_TOS, static_cast<uint8_t>(*wanted),
               "set PGAS_VERBS_TRAFFIC_CLASS");
  }
  return id;
}

int Connector::resolve_address(rdma_cm_id* id, const void* address) const {
  sockaddr_storage from = config_.device.ip_address();
  return rdma_resolve_addr(id, reinterpret_cast<sockaddr*>(&from),
                           static_cast<sockaddr*>(const_cast<void*>(address)),
                           kResolveMilliseconds);
}

void Connector::request_connection(Handshake& handshake) {
  create_queue_pair(handshake);
  const ConnectRequest request{handshake.peer.secret, config_.job.pe,
                               config_.listener.address().parameters};
  rdma_conn_param parameters = parameters_for(handshake.peer);
  parameters.private_data = &request;
  parameters.private_data_len = sizeof request;
  if (rdma_connect(handshake.id.get(), &parameters) != 0) {
    retry(handshake, failure_of("rdma_connect"));
  }
}

void Connector::answer(ConnectionId id, const ConnectRequest& request) {
  const auto pe = static_cast<int>(request.pe);
  if (!request.is_from_job(config_.listener.address().secret, config_.job.n_pes)) {
    rdma_reject(id.get(), nullptr, 0);
    return;
  }
  if (!config_.events.admits(pe)) {
    rdma_reject(id.get(), &kFull, sizeof kFull);
    return;
  }
  const bool is_own = pe == config_.job.pe;
  Handshake& handshake = is_own ? loopback_ : handshake_with(pe, rdma_get_peer_addr(id.get()));
  // When two PEs connect to each other at once, the lower PE's request wins.
  if (handshake.state == State::kUp ||
      (pe > config_.job.pe && handshake.state == State::kCalling)) {
    rdma_reject(id.get(), &kCrossed, sizeof kCrossed);
    return;
  }
  if (!is_own) schedule_.remove(pe);
  handshake.state = State::kAnswered;
  handshake.id = std::move(id);
  handshake.id->context = &handshake;
  handshake.peer.parameters = request.parameters;
  create_queue_pair(handshake);
  rdma_conn_param parameters = parameters_for(handshake.peer);
  // It fails if the caller has given this request up.
  if (rdma_accept(handshake.id.get(), &parameters) != 0) {
    return retry(handshake, failure_of("rdma_accept"));
  }
  // The caller may send at once, and in a storm our next event comes much later.
  shorten_not_ready_delay(handshake.pair.handle);
}

void Connector::create_queue_pair(Handshake& handshake) {
  const ibv_qp_cap capacity = config_.queue_pairs.create(handshake.id.get(), handshake.pe);
  const PeerParameters& peer = handshake.peer.parameters;
  handshake.pair = {handshake.id->qp, capacity, {peer.flush_address, peer.flush_key}};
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

void Connector::establish(Handshake& handshake) {
  if (std::exchange(handshake.state, State::kUp) == State::kCalling) {
    shorten_not_ready_delay(handshake.pair.handle);
  }
  if (&handshake == &loopback_) return;
  settle(handshake);
  config_.on_connected(handshake.pe, handshake.pair);
}

void Connector::note_traffic_on(const ibv_qp* pair) const {
  for (const auto& [address, host] : hosts_) {
    for (const int pe : host.pending) {
      const Handshake& handshake = handshakes_.at(pe);
      if (handshake.state == State::kAnswered && handshake.pair.handle == pair) {
        rdma_notify(handshake.id.get(), IBV_EVENT_COMM_EST);  // It fails only if there is no need.
      }
    }
  }
}

// ---- Events and errors ----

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
  if (event.id->context == &hosts_) {
    return on_probe_event(hosts_.at(IpAddress::of(rdma_get_peer_addr(event.id)).value()), event);
  }

  Handshake& handshake = *static_cast<Handshake*>(event.id->context);
  switch (event.type) {
    case RDMA_CM_EVENT_ADDR_RESOLVED:
      if (shares_paths() &&
          !handshake.host->path) {  // Another call has found fault with it meanwhile.
        handshake.id.reset();
        call(handshake);
      } else if (handshake.host->resolve_route(event.id) != 0) {
        retry(handshake, failure_of("rdma_resolve_route"));
      }
      return;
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
      return on_error(handshake, event);
    default:
      break;
  }
}

void Connector::on_error(Handshake& handshake, const Event& event) {
  const bool calling = handshake.state == State::kCalling;
  const bool rejected = event.type == RDMA_CM_EVENT_REJECTED;
  if (calling && rejected && event.request.secret == kCrossed.secret) {
    schedule_.remove(handshake.pe);
    handshake.state = State::kAwaitingTheirCall;
    handshake.id.reset();
  } else if (calling && rejected && event.request.secret == kFull.secret) {
    const int pe = handshake.pe;
    settle(handshake);
    handshakes_.erase(pe);
    config_.events.on_refused(pe);
  } else if (calling && (!rejected || event.status != kNoListener)) {
    if (event.type == RDMA_CM_EVENT_UNREACHABLE) handshake.host->path.reset();  // It may be stale.
    retry(handshake, event.describe());
  } else if (handshake.state == State::kAnswered && rejected) {
    retry(handshake, event.describe());
  } else {
    // The PE is gone, or else the queue pair is in use, or the peer may think so.
    ++handshake.failures;
    handshake.last_failure = event.describe();
    give_up(handshake);
  }
}

void Connector::retry(Handshake& handshake, std::string cause) {
  handshake.id.reset();
  handshake.state = State::kAwaitingTheirCall;
  if (&handshake == &loopback_) return;
  schedule_.remove(handshake.pe);
  if (handshake.failures++ == 0) handshake.failing_since = looks_;
  handshake.last_failure = std::move(cause);
  if (time_without_headway(handshake.failing_since) > timeout()) return give_up(handshake);
  if (handshake.can_call) schedule(handshake);
}

void Connector::give_up(const Handshake& handshake) const {
  config_.events.on_peer_error(fmt::format(
      "cannot connect to PE {} from {} (attempts: {}; the last: {}); check that it is alive, and "
      "on the same fabric. If the fabric is only busy, raise PGAS_VERBS_CONNECT_TIMEOUT",
      handshake.pe, config_.device.name(), handshake.failures, handshake.last_failure));
}

// While other connections are being made, the fabric is only slow.
std::chrono::milliseconds Connector::time_without_headway(Looks since) const noexcept {
  return (looks_ - std::max(since, headway_at_)) * kLookPeriod;
}

std::chrono::milliseconds Connector::timeout() const noexcept {
  return std::chrono::seconds(config_.settings.verbs_connect_seconds);
}

// ---- Hosts ----

std::chrono::milliseconds Connector::advance() {
  if (pending_ == 0) return std::chrono::milliseconds::max();
  if (look_.is_due()) {
    ++looks_;
    for (auto& [address, host] : hosts_) {
      if (!host.pending.empty()) watch(host);
    }
  }
  start_due_calls();
  const Clock::time_point now = Clock::now();
  return std::chrono::ceil<std::chrono::milliseconds>(
      std::clamp(schedule_.next_due(), now, now + kLookPeriod) - now);
}

// A PE that is stopped is as silent as a host that is cut off, and the kernel would go on calling
// either for minutes. To tell them apart we knock: we connect to port 0, where nobody can listen,
// and a live kernel refuses. By default that comes after the kernel has twice resent the request.
void Connector::watch(Host& host) {
  const std::chrono::milliseconds silence = time_without_headway(host.heard_at);
  if (silence > timeout()) {
    const Handshake& first = handshakes_.at(*host.pending.begin());
    if (first.failures > 0) return give_up(first);
    config_.events.on_peer_error(fmt::format(
        "the host of PE {} has not answered a connection from {} in {} s; check that it is alive, "
        "and on the same fabric. If the fabric is only busy, raise PGAS_VERBS_CONNECT_TIMEOUT",
        first.pe, config_.device.name(), config_.settings.verbs_connect_seconds));
  } else if (silence >= timeout() / 2 && looks_ >= host.next_knock && !host.knocks) {
    host.knocks = true;
    host.next_knock = looks_ + kLooksBetweenKnocks;
    if (!host.probe) start_probe(host);
  }
}

void Connector::start_probe(Host& host) {
  host.probe = create_id(&hosts_);  // That context marks it as a probe.
  const sockaddr_storage address = host.address.with_port(0);
  if (resolve_address(host.probe.get(), &address) != 0) {
    on_probe_failure(host, failure_of("rdma_resolve_addr"));
  }
}

void Connector::on_probe_event(Host& host, const Event& event) {
  if (event.type == RDMA_CM_EVENT_ADDR_RESOLVED) {
    if (host.resolve_route(event.id) != 0) {
      on_probe_failure(host, failure_of("rdma_resolve_route"));
    }
  } else if (event.type == RDMA_CM_EVENT_ROUTE_RESOLVED) {
    if (shares_paths()) {
      host.path.emplace(*event.id->route.path_rec, config_.settings.verbs_service_level,
                        config_.device.is_infiniband());
    }
    rdma_conn_param none{};
    if (!host.knocks || rdma_connect(event.id, &none) != 0) host.end_probe();
    for (Handshake* each : pending_in(host, State::kAwaitingPath)) call(*each);
  } else if (event.type == RDMA_CM_EVENT_REJECTED) {
    on_knock_refused(host);
  } else {
    on_probe_failure(host, event.describe());
  }
}

void Connector::on_probe_failure(Host& host, const std::string& cause) {
  host.end_probe();
  for (Handshake* each : pending_in(host, State::kAwaitingPath)) retry(*each, cause);
}

void Connector::on_knock_refused(Host& host) {
  host.end_probe();
  host.heard_at = looks_;
  for (Handshake* each : pending_in(host, State::kAwaitingPath)) call(*each);
  // Nothing else would tell us that such a PE has died before its request arrived.
  for (Handshake* each : pending_in(host, State::kAwaitingTheirCall)) {
    if (each->can_call) {
      schedule(*each);
    } else if (time_without_headway(each->failing_since) > timeout()) {
      give_up(*each);
    }
  }
}

std::vector<Connector::Handshake*> Connector::pending_in(const Host& host, State state) {
  std::vector<Handshake*> found;
  for (const int pe : host.pending) {
    if (Handshake& handshake = handshakes_.at(pe); handshake.state == state) {
      found.push_back(&handshake);
    }
  }
  return found;
}

}  // namespace pgas::verbs
