#include "net/verbs/queue_pair_factory.hpp"

#include <algorithm>
#include <array>

#include "net/verbs/connection.hpp"

namespace pgas::verbs {
namespace {

// In a large job the send queues are most of what a host pins, and each has less to do.
constexpr int kLargeJob = 256;
constexpr int kSendDepth = 128;
constexpr int kSendDepthInLargeJob = 64;

constexpr uint8_t kAckTimeout = 18;  // 4 us << 18 is about a second.

struct Shape {
  // Without a list of the operations, mlx5 adds 144 bytes to each request, for memory windows.
  bool names_operations;
  uint32_t inline_bytes;
};

// No query tells which of these a device takes.
constexpr std::array kShapes{Shape{true, kMostInlineBytes}, Shape{false, kMostInlineBytes},
                             Shape{false, 64}, Shape{false, 0}};

}  // namespace

QueuePairFactory::QueuePairFactory(const Device& device, ibv_cq* sends, ibv_cq* receives,
                                   ibv_srq* receive_queue, int n_pes) noexcept
    : device_(device) {
  attributes_.send_cq = sends;
  attributes_.recv_cq = receives;
  attributes_.srq = receive_queue;
  attributes_.cap.max_send_wr = static_cast<uint32_t>(
      std::min(n_pes > kLargeJob ? kSendDepthInLargeJob : kSendDepth, device.limits().max_qp_wr));
  attributes_.cap.max_send_sge = 1;
  attributes_.qp_type = IBV_QPT_RC;
  attributes_.comp_mask = IBV_QP_INIT_ATTR_PD;
  attributes_.pd = device.domain();
  attributes_.send_ops_flags =
      IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_READ;
  if (device.limits().atomic_cap != IBV_ATOMIC_NONE) {
    attributes_.send_ops_flags |=
        IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD;
  }
}

ibv_qp_cap QueuePairFactory::create(rdma_cm_id* id, int pe) {
  set_option(id, RDMA_OPTION_ID_ACK_TIMEOUT, kAckTimeout, "set a connection's timeout");
  for (size_t index = first_shape_; index < kShapes.size(); ++index) {
    ibv_qp_init_attr_ex attributes = attributes_;
    attributes.cap.max_inline_data = kShapes[index].inline_bytes;
    if (kShapes[index].names_operations) attributes.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
    if (rdma_create_qp_ex(id, &attributes) == 0) {
      first_shape_ = index;
      return attributes.cap;
    }
  }
  throw Error(
      "cannot create a queue pair to PE {}: {}; {} allows {} for all its users on this host, and "
      "each pins memory under `ulimit -l`. Raise that limit, or lower PGAS_MAX_CONNECTIONS",
      pe, describe_errno(errno), device_.name(), device_.limits().max_qp);
}

}  // namespace pgas::verbs
