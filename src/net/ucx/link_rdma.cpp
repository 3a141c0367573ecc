// How a link uses RDMA, and keeps it in order with everything else.
#include "net/ucx/link.hpp"

namespace pgas::ucx {

// UCX may spread RDMA over several paths, so all from before a fence must have landed.
bool Link::pass_fence(uint64_t fences) {
  if (rdma_.unsettled()) {
    if (rdma_being_flushed_ < rdma_.begun) flush_rdma(nullptr);
    if (rdma_.unsettled()) return false;
  }
  fences_ = fences;
  orders_before_fence_ = orders_.begun;
  return true;
}

size_t Link::by_rdma(Direction direction, Location remote, Bytes local, Completion* completion) {
  if (!shared_.has_rdma) return 0;
  size_t done = 0;
  while (done < local.size()) {
    const Location where = remote + done;
    const Window* window = windows_.find(where);
    if (window == nullptr) {
      if (!std::exchange(window_wanted_, true)) {
        send({.kind = Order::Kind::kWindowWanted, .where = where});
      }
      break;
    }
    size_t bytes = std::min(local.size() - done, window->bytes_from(where));
    auto* buffer = const_cast<std::byte*>(&local[done]);
    const auto symmetric = station_.host.addresses.find_reachable(buffer, bytes);
    const OwnWindow* own = symmetric ? &station_.window_at(*symmetric) : nullptr;
    if (own != nullptr) {
      bytes = std::min(bytes, own->bytes_from(*symmetric));
    } else if (direction == Direction::kPut) {
      bytes = std::min(bytes, kLongestPiece);
    }
    if (direction == Direction::kPut || completion == nullptr) ++rdma_.begun;
    Request& request = begin(Request::Kind::kRdma, completion);
    ucp_request_param_t parameters = parameters_for(request);
    if (own != nullptr) {
      parameters.op_attr_mask |= UCP_OP_ATTR_FIELD_MEMH;
      parameters.memh = own->registration.get();
    }
    const uint64_t address = window->address_of(where);
    track(request,
          direction == Direction::kPut
              ? ucp_put_nbx(endpoint_, buffer, bytes, address, window->key.get(), &parameters)
              : ucp_get_nbx(endpoint_, buffer, bytes, address, window->key.get(), &parameters));
    done += bytes;
  }
  return done;
}

void Link::flush_rdma(Completion* completion) {
  Request& request = begin(Request::Kind::kRdma, completion);
  request.settles = rdma_being_flushed_ = rdma_.begun;
  const ucp_request_param_t parameters = parameters_for(request);
  track(request, ucp_ep_flush_nbx(endpoint_, &parameters));
}

void Link::add_window(const Order& order, Bytes packed_key) {
  ucp_rkey_h key = nullptr;
  succeed(ucp_ep_rkey_unpack(endpoint_, packed_key.data(), &key),
          fmt::format("use a key from PE {}", pe_));
  windows_.add({{order.where, order.count, order.word}, {key, {}}});
  window_wanted_ = false;
}

}  // namespace pgas::ucx
