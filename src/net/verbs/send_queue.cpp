#include "net/verbs/send_queue.hpp"

#include <utility>

namespace pgas::verbs {

void SendQueue::post(ibv_send_wr request, Pending pending) {
  const auto number = static_cast<uint32_t>(completed_ + pending_.size());
  request.wr_id = static_cast<uint64_t>(pe_) << 32 | number;
  // Often enough that a full queue always holds a signalled request.
  if (pending.needs_signal() || ++unsignalled_ >= pair_.capacity.max_send_wr / 4) {
    request.send_flags |= IBV_SEND_SIGNALED;
    unsignalled_ = 0;
    queues_.take_signal();
  }
  pending.opcode = request.opcode;
  pending_.push_back(std::move(pending));
  ibv_send_wr* refused = nullptr;
  if (const int error = ibv_post_send(pair_.handle, &request, &refused); error != 0) {
    throw Error("cannot post a request to PE {}: {}", pe_, describe_errno(error));
  }
}

const char* SendQueue::operation_name(const ibv_wc& completion) const {
  switch (pending_.at(index_of(completion)).opcode) {
    case IBV_WR_RDMA_WRITE:
      return "an RDMA write";
    case IBV_WR_RDMA_READ:
      return "an RDMA read";
    case IBV_WR_SEND:
      return "a send";
    default:
      return "an atomic operation";
  }
}

}  // namespace pgas::verbs
