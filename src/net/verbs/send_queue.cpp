#include "net/verbs/send_queue.hpp"

#include <utility>

namespace pgas::verbs {

void SendQueue::post(ibv_send_wr& request, Pending pending) {
  if (pending.needs_signal()) {
    request.send_flags |= IBV_SEND_SIGNALED;
    pending.number = posted_;
    pending_.push_back(std::move(pending));
  }
  post(request);
}

void SendQueue::throw_refusal(int error) const {
  throw Error("cannot post a request to PE {}: {}", pe_, describe_errno(error));
}

const char* SendQueue::operation_of(const ibv_wc& completion) noexcept {
  switch (completion.wr_id % (uint64_t{1} << kPeShift) >> kOpcodeShift) {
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
