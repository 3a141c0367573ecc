#include "net/ucx/driver.hpp"

#include <cstring>

namespace pgas::ucx {
namespace {

using net::LocalBuffer;
using net::RemoteAddress;
using net::Result;
using net::Token;
using Bytes = std::span<const std::byte>;

constexpr unsigned kMessageId = 0;

// UCX never refuses, and would queue without end.
constexpr size_t kMostPostedOverTcp = 16;
constexpr size_t kMostPostedWithRdma = 256;

Preamble preamble_of(Bytes address, int pe) {
  return published_as<Preamble>(address.first(sizeof(Preamble)), pe);
}

Bytes worker_address_in(Bytes workers, int number, int pe) {
  for (;; --number) {
    const auto length = published_as<size_t>(workers.first(sizeof(size_t)), pe);
    if (number == 0) return workers.subspan(sizeof length, length);
    workers = workers.subspan(sizeof length + length);
  }
}

ucp_rkey_h key_of(RemoteAddress remote) { return reinterpret_cast<ucp_rkey_h>(remote.key); }

}  // namespace

UcxDriver::UcxDriver(ucp_worker_h worker, int number, const Preamble& own,
                     net::DriverEvents& events)
    : worker_(worker), number_(number), own_(own), events_(events), watched_hosts_{own.host} {
  set_handler([](void* self, const void* header, size_t header_bytes, void* payload, size_t bytes,
                 const ucp_am_recv_param_t* how) {
    // No PE sends by rendezvous, for which `payload` would not be the data.
    if ((how->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV) != 0) return UCS_OK;
    static_cast<UcxDriver*>(self)->on_message({static_cast<const std::byte*>(header), header_bytes},
                                              {static_cast<const std::byte*>(payload), bytes});
    return UCS_OK;
  });
}

// Closing polls, and so may call back for any endpoint.
UcxDriver::~UcxDriver() {
  set_handler([](auto...) { return UCS_OK; });
  for (Endpoint& endpoint : endpoints_) endpoint.close();
}

void UcxDriver::set_handler(ucp_am_recv_callback_t handler) {
  ucp_am_handler_param_t parameters{};
  parameters.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                          UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG;
  parameters.id = kMessageId;
  parameters.flags = UCP_AM_FLAG_WHOLE_MSG;
  parameters.cb = handler;
  parameters.arg = this;
  succeed(ucp_worker_set_am_recv_handler(worker_, &parameters), "take a handler");
}

void UcxDriver::on_message(Bytes header, Bytes payload) noexcept {
  net::Header known;
  if (header.size() != sizeof known) return;
  std::memcpy(static_cast<void*>(&known), header.data(), sizeof known);
  if (known.secret == own_.secret) events_.on_message(known, payload);
}

bool UcxDriver::poll() {
  bool moved = ucp_worker_progress(worker_) != 0;
  for (; !finished_.empty(); moved = true) events_.on_completion(finished_.pop());
  return moved;
}

bool UcxDriver::arm(bool /*all*/) {
  const ucs_status_t armed = ucp_worker_arm(worker_);
  if (armed != UCS_ERR_BUSY) succeed(armed, "wait for traffic");
  return armed == UCS_OK && finished_.empty();
}

std::vector<int> UcxDriver::descriptors() {
  int descriptor = -1;
  succeed(ucp_worker_get_efd(worker_, &descriptor), "give a descriptor");
  return {descriptor};
}

void UcxDriver::connect(int pe, const net::Address& address) {
  const bool new_host = watched_hosts_.insert(preamble_of(address, pe).host).second;
  events_.on_connected(pe, [&]() -> net::Connection& {
    return endpoints_.emplace_back(*this, pe, address, new_host);
  });
}

ucp_request_param_t UcxDriver::parameters_for(Token& token,
                                              const net::MemoryRegion* region) noexcept {
  token.scratch = reinterpret_cast<uintptr_t>(this);
  ucp_request_param_t parameters{};
  parameters.op_attr_mask =
      UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA | UCP_OP_ATTR_FIELD_MEMORY_TYPE;
  parameters.memory_type = UCS_MEMORY_TYPE_HOST;
  parameters.user_data = &token;
  parameters.cb.send = on_finished;
  if (region != nullptr) {
    parameters.op_attr_mask |= UCP_OP_ATTR_FIELD_MEMH;
    parameters.memh = reinterpret_cast<ucp_mem_h>(region->local_key);
  }
  return parameters;
}

void UcxDriver::on_finished(void* request, ucs_status_t status, void* token) noexcept {
  ucp_request_free(request);
  Token& finished = *static_cast<Token*>(token);
  UcxDriver& self = *reinterpret_cast<UcxDriver*>(finished.scratch);
  status == UCS_OK ? self.finished_.push(finished) : self.report(status, finished.pe);
}

Result UcxDriver::result_of(ucs_status_ptr_t started, const Token& token) noexcept {
  if (UCS_PTR_IS_ERR(started)) report(UCS_PTR_STATUS(started), token.pe);
  return started == nullptr ? Result::kDone : Result::kPosted;
}

void UcxDriver::report(ucs_status_t status, int pe) noexcept {
  events_.on_peer_error(
      fmt::format("the connection to PE {} has failed ({}); that PE has died, or the network no "
                  "longer reaches it",
                  pe, ucs_status_string(status)));
}

UcxDriver::Endpoint::Endpoint(UcxDriver& driver, int pe, Bytes address, bool with_sentinel)
    : driver_(driver), pe_(pe), peer_(preamble_of(address, pe)) {
  limits_.rdma = peer_.has_rdma && driver.own_.has_rdma;
  limits_.max_posted = limits_.rdma ? kMostPostedWithRdma : kMostPostedOverTcp;
  const Bytes worker = worker_address_in(address.subspan(sizeof peer_), driver.number_, pe);
  endpoint_ = open(worker);
  if (with_sentinel) sentinel_ = open(worker);
}

ucp_ep_h UcxDriver::Endpoint::open(Bytes worker_address) {
  ucp_ep_params_t parameters{};
  parameters.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLER |
                          UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE;
  parameters.address = reinterpret_cast<const ucp_address_t*>(worker_address.data());
  parameters.err_mode = UCP_ERR_HANDLING_MODE_PEER;
  parameters.err_handler = {[](void* ours, ucp_ep_h, ucs_status_t status) {
                              const auto& self = *static_cast<Endpoint*>(ours);
                              self.driver_.report(status, self.pe_);
                            },
                            this};
  ucp_ep_h endpoint = nullptr;
  succeed(ucp_ep_create(driver_.worker_, &parameters, &endpoint),
          fmt::format("connect to PE {} (check UCX_NET_DEVICES, and `ulimit -n`)", pe_));
  return endpoint;
}

// The job is over, so nothing that is still on its way matters.
void UcxDriver::Endpoint::close() {
  for (ucp_ep_h endpoint : {endpoint_, sentinel_}) {
    if (endpoint == nullptr) continue;
    ucp_request_param_t parameters{};
    parameters.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS;
    parameters.flags = UCP_EP_CLOSE_FLAG_FORCE;
    ucs_status_ptr_t closing = ucp_ep_close_nbx(endpoint, &parameters);
    if (!UCS_PTR_IS_PTR(closing)) continue;
    while (ucp_request_check_status(closing) == UCS_INPROGRESS)
      ucp_worker_progress(driver_.worker_);
    ucp_request_free(closing);
  }
}

Result UcxDriver::Endpoint::write(LocalBuffer source, RemoteAddress dest, Token& token) {
  const ucp_request_param_t parameters = driver_.parameters_for(token, source.region);
  return driver_.result_of(ucp_put_nbx(endpoint_, source.bytes.data(), source.bytes.size(),
                                       dest.address, key_of(dest), &parameters),
                           token);
}

Result UcxDriver::Endpoint::read(LocalBuffer dest, RemoteAddress source, Token& token) {
  const ucp_request_param_t parameters = driver_.parameters_for(token, dest.region);
  return driver_.result_of(ucp_get_nbx(endpoint_, dest.bytes.data(), dest.bytes.size(),
                                       source.address, key_of(source), &parameters),
                           token);
}

// For a compare-and-swap, UCX takes the new value from the buffer that gets the old one. It may
// read its other operand at any time until completion, so that waits in the token.
Result UcxDriver::Endpoint::atomic(const Atomic& operation, RemoteAddress target,
                                   LocalBuffer fetched, Token& token) {
  const bool adds = operation.op == AtomicOp::kAdd;
  token.header.first = adds ? operation.operand : operation.expected;
  std::memcpy(fetched.bytes.data(), &operation.operand, sizeof operation.operand);
  ucp_request_param_t parameters = driver_.parameters_for(token);
  parameters.op_attr_mask |= UCP_OP_ATTR_FIELD_DATATYPE | UCP_OP_ATTR_FIELD_REPLY_BUFFER;
  parameters.datatype = ucp_dt_make_contig(sizeof(uint64_t));
  parameters.reply_buffer = fetched.bytes.data();
  const Result result = driver_.result_of(
      ucp_atomic_op_nbx(endpoint_, adds ? UCP_ATOMIC_OP_ADD : UCP_ATOMIC_OP_CSWAP,
                        &token.header.first, 1, target.address, key_of(target), &parameters),
      token);
  if (result == Result::kDone) driver_.finished_.push(token);
  return Result::kPosted;
}

Result UcxDriver::Endpoint::flush(Token& token) {
  const ucp_request_param_t parameters = driver_.parameters_for(token);
  return driver_.result_of(ucp_ep_flush_nbx(endpoint_, &parameters), token);
}

Result UcxDriver::Endpoint::send(LocalBuffer payload, bool /*urgent*/, Token& token) {
  token.header.secret = peer_.secret;
  ucp_request_param_t parameters = driver_.parameters_for(token);
  parameters.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS;
  parameters.flags = UCP_AM_SEND_FLAG_EAGER;
  return driver_.result_of(
      ucp_am_send_nbx(endpoint_, kMessageId, &token.header, sizeof token.header,
                      payload.bytes.data(), payload.bytes.size(), &parameters),
      token);
}

// An empty message, which the peer drops. Over TCP, the kernel's keepalive does this.
void UcxDriver::Endpoint::probe() {
  if (!peer_.has_fabric || !driver_.own_.has_fabric) return;
  const ucp_request_param_t parameters{};
  ucs_status_ptr_t started =
      ucp_am_send_nbx(endpoint_, kMessageId, nullptr, 0, nullptr, 0, &parameters);
  if (UCS_PTR_IS_PTR(started)) ucp_request_free(started);
}

net::RemoteKey UcxDriver::Endpoint::unpack_key(Bytes packed_key) {
  ucp_rkey_h key = nullptr;
  succeed(ucp_ep_rkey_unpack(endpoint_, packed_key.data(), &key),
          fmt::format("use a key from PE {}", pe_));
  return {reinterpret_cast<uintptr_t>(key), std::shared_ptr<ucp_rkey>(key, ucp_rkey_destroy)};
}

}  // namespace pgas::ucx
