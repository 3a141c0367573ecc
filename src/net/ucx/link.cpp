// A link's connection, and how it sends orders.
#include "net/ucx/link.hpp"

#include "bootstrap/bootstrap.hpp"

namespace pgas::ucx {
namespace {

constexpr size_t kMostMessagesInFlight = 16;

// It costs a round trip, and saves the receiver a copy.
constexpr size_t kWorthARendezvous = 256 * kKiB;

}  // namespace

void Station::list_as_stalled(Link& link) {
  if (!std::exchange(link.listed_as_stalled, true)) stalled.push_back(&link);
}

bool Station::advance_stalled() {
  const bool any = !stalled.empty();
  while (!stalled.empty()) {
    Link& link = *stalled.back();
    stalled.pop_back();
    link.listed_as_stalled = false;
    link.catch_up();
    link.advance();
  }
  return any;
}

void Station::send_bundles() {
  for (Link* link : bundling) {
    link->listed_as_bundling = false;
    link->send_bundle();
  }
  bundling.clear();
}

// The job is over, so nothing that is still on its way matters.
void Link::close() {
  windows_ = {};
  for (ucp_ep_h endpoint : {std::exchange(endpoint_, nullptr), sentinel_}) {
    if (endpoint == nullptr) continue;
    ucp_request_param_t parameters{};
    parameters.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS;
    parameters.flags = UCP_EP_CLOSE_FLAG_FORCE;
    ucs_status_ptr_t closing = ucp_ep_close_nbx(endpoint, &parameters);
    if (!UCS_PTR_IS_PTR(closing)) continue;
    while (ucp_request_check_status(closing) == UCS_INPROGRESS) {
      ucp_worker_progress(station_.worker.get());
    }
    ucp_request_free(closing);
  }
}

void Link::connect(const NetworkAddress& address, bool with_sentinel) {
  shared_ = published_as<Preamble>(std::span(address).first(sizeof(Preamble)), pe_);
  shared_.has_rdma &= station_.worker.preamble().has_rdma;
  shared_.has_fabric &= station_.worker.preamble().has_fabric;
  endpoint_ = open_endpoint(address);
  if (with_sentinel) sentinel_ = open_endpoint(address);
  station_.host.counters.connections.add();
  advance();
}

ucp_ep_h Link::open_endpoint(const NetworkAddress& address) {
  ucp_ep_params_t parameters{};
  parameters.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLER |
                          UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE;
  parameters.address = reinterpret_cast<const ucp_address_t*>(address.data() + sizeof(Preamble));
  parameters.err_mode = UCP_ERR_HANDLING_MODE_PEER;
  parameters.err_handler = {
      [](void* link, ucp_ep_h, ucs_status_t status) { static_cast<Link*>(link)->lose(status); },
      this};
  ucp_ep_h endpoint = nullptr;
  succeed(ucp_ep_create(station_.worker.get(), &parameters, &endpoint),
          fmt::format("connect to PE {} (check UCX_NET_DEVICES, and `ulimit -n`)", pe_));
  return endpoint;
}

void Link::put(Location dest, Bytes source, Completion* completion) {
  // It must not overtake orders from before a fence, and so follows them until they are answered.
  const size_t done = orders_.settled >= orders_before_fence_
                          ? by_rdma(Direction::kPut, dest, source, completion)
                          : 0;
  if (done == source.size()) return;
  update({.kind = Order::Kind::kPut, .where = dest + done}, source.subspan(done), completion);
}

void Link::get(std::span<std::byte> dest, Location source, Completion* completion) {
  const size_t done = by_rdma(Direction::kGet, source, dest, completion);
  if (done == dest.size()) return;
  if (completion == nullptr) ++orders_.begun;
  ask({.kind = Order::Kind::kGet, .where = source + done, .count = dest.size() - done},
      dest.subspan(done), completion);
}

void Link::get_exposed(std::span<std::byte> dest, uint64_t address, Completion& completion) {
  ask({.kind = Order::Kind::kGetExposed, .count = dest.size(), .word = address}, dest, &completion);
}

// The target's CPU performs them all, so they are atomic with those of its neighbours.
void Link::atomic(Location target, const Atomic& operation, void* fetched, Completion* completion) {
  if (fetched == nullptr) {
    const Order order{.kind = Order::Kind::kAtomic, .where = target, .operation = operation};
    return operation.awaited ? send(order) : update(order);
  }
  if (!operation.awaited) ++orders_.begun;
  ask({.kind = Order::Kind::kFetchAtomic, .where = target, .operation = operation},
      {static_cast<std::byte*>(fetched), operation.bytes}, completion);
}

void Link::post(Location dest, uint64_t word, Bytes rest) {
  if (rest.size() > kLongestPiece) {
    send({.kind = Order::Kind::kPut, .where = dest + sizeof word}, std::exchange(rest, {}));
  }
  send({.kind = Order::Kind::kPost, .where = dest, .word = word}, rest);
}

bool Link::batch(const Update& update) {
  if (bundle_ == nullptr || !bundle_->add(update)) [[unlikely]] {
    send_bundle();
    if (!waiting_.empty()) return false;
    if (station_.spare_bundles.empty())
      station_.spare_bundles.push_back(std::make_unique<Bundle>());
    bundle_ = std::move(station_.spare_bundles.back());
    station_.spare_bundles.pop_back();
    bundle_->clear();
    bundle_->add(update);
    if (!std::exchange(listed_as_bundling, true)) station_.bundling.push_back(this);
  }
  ++orders_.begun;
  return true;
}

void Link::send_bundle() {
  if (bundle_ == nullptr) return;
  station_.host.counters.bundles.add();
  const Bytes payload = bundle_->bytes();
  waiting_.push_back({{.kind = Order::Kind::kBundle}, payload, nullptr, std::move(bundle_)});
  advance();
}

void Link::flush(Completion& completion) {
  if (orders_.unsettled()) flush_orders(completion);
  if (rdma_.unsettled()) flush_rdma(&completion);
}

// An answer that is on its way says as much as a new one would.
void Link::flush_orders(Completion& completion) {
  last_flush_was_for_one_ = orders_.begun == orders_at_last_flush_ + 1;
  orders_at_last_flush_ = orders_.begun;
  if (awaited_.empty() || awaited_.back().settles < orders_.begun ||
      awaited_.back().completion != nullptr) {
    return ask({.kind = Order::Kind::kFlush}, {}, &completion);
  }
  completion.expect();
  awaited_.back().completion = &completion;
}

// Over TCP, the kernel's keepalive does this.
void Link::beat() {
  if (shared_.has_fabric && waiting_.empty()) send({.kind = Order::Kind::kNothing});
}

void Link::send(const Order& order, Bytes payload, Completion* completion) {
  send_bundle();
  if (completion != nullptr) completion->expect();
  waiting_.push_back({order, payload, completion});
  advance();
}

// A program that has just followed one update with a quiet tends to do so again. Its next then asks
// for the answer itself, which saves a message if the guess is right and costs one if it is not.
void Link::update(Order order, Bytes payload, Completion* completion) {
  order.also_flushes = last_flush_was_for_one_ && orders_.begun == orders_at_last_flush_ &&
                       payload.size() <= kLongestPiece;
  ++orders_.begun;
  if (order.also_flushes) awaited_.push_back({{}, nullptr, orders_.begun});
  send(order, payload, completion);
}

void Link::ask(const Order& order, std::span<std::byte> dest, Completion* completion) {
  if (completion != nullptr) completion->expect();
  awaited_.push_back({dest, completion, orders_.begun});
  send(order);
}

void Link::advance() {
  while (!waiting_.empty() && messages_in_flight_ < kMostMessagesInFlight && endpoint_ != nullptr &&
         !station_.loss) {
    Parcel& parcel = waiting_.front();
    // With RDMA, a rendezvous would register the payload.
    const bool whole = parcel.payload.size() >= kWorthARendezvous && !station_.worker.has_rdma();
    const Bytes piece =
        parcel.payload.first(std::min(parcel.payload.size(), whole ? kGiB : kLongestPiece));
    Request& request = begin(Request::Kind::kMessage, parcel.completion);
    request.header.fill(shared_.secret, station_.host.pe, sent_++, parcel.order);
    parcel.order.where = parcel.order.where + piece.size();
    parcel.payload = parcel.payload.subspan(piece.size());
    if (parcel.payload.empty()) {
      if (parcel.completion != nullptr) parcel.completion->complete();  // The request has its own.
      request.bundle = std::move(parcel.bundle);
      waiting_.pop_front();
    }

    ucp_request_param_t parameters = parameters_for(request);
    parameters.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS;
    parameters.flags = whole ? UCP_AM_SEND_FLAG_RNDV : UCP_AM_SEND_FLAG_EAGER;
    track(request, ucp_am_send_nbx(endpoint_, kMessageId, &request.header, sizeof request.header,
                                   piece.data(), piece.size(), &parameters));
  }
}

Link::Request& Link::begin(Request::Kind kind, Completion* completion) {
  if (completion != nullptr) completion->expect();
  ++(kind == Request::Kind::kMessage ? messages_in_flight_ : rdma_in_flight_);
  return *std::pmr::polymorphic_allocator<>(&station_.pool)
              .new_object<Request>(Request{this, kind, completion});
}

ucp_request_param_t Link::parameters_for(Request& request) noexcept {
  ucp_request_param_t parameters{};
  parameters.op_attr_mask =
      UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA | UCP_OP_ATTR_FIELD_MEMORY_TYPE;
  parameters.memory_type = UCS_MEMORY_TYPE_HOST;
  parameters.user_data = &request;
  parameters.cb.send = [](void* handle, ucs_status_t status, void* ours) noexcept {
    Link& link = *static_cast<Request*>(ours)->link;
    ucp_request_free(handle);
    link.finish(*static_cast<Request*>(ours), status);
    link.station_.list_as_stalled(link);
  };
  return parameters;
}

void Link::track(Request& request, ucs_status_ptr_t started) {
  if (UCS_PTR_IS_PTR(started)) {
    station_.left_unfinished = true;
  } else {
    finish(request, UCS_PTR_STATUS(started));
  }
}

// What has failed never completes, so that no caller goes on as if it had worked.
void Link::finish(Request& request, ucs_status_t status) {
  --(request.kind == Request::Kind::kMessage ? messages_in_flight_ : rdma_in_flight_);
  if (status == UCS_OK) {
    rdma_.settled = std::max(rdma_.settled, request.settles);
    if (request.completion != nullptr) request.completion->complete();
  } else {
    lose(status);
  }
  if (request.bundle) station_.spare_bundles.push_back(std::move(request.bundle));
  std::pmr::polymorphic_allocator<>(&station_.pool).delete_object(&request);
}

void Link::lose(ucs_status_t status) {
  station_.loss.note(
      fmt::format("the connection to PE {} has failed ({}); that PE has died, or the network no "
                  "longer reaches it",
                  pe_, ucs_status_string(status)));
}

}  // namespace pgas::ucx
