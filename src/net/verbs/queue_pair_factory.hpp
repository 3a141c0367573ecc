#pragma once

#include "net/verbs/device.hpp"

namespace pgas::verbs {

// Creates a worker's queue pairs, with send queues that pin as little as will do.
class QueuePairFactory {
 public:
  QueuePairFactory(const Device& device, ibv_cq* sends, ibv_cq* receives, ibv_srq* receive_queue,
                   int n_pes) noexcept;

  // Gives `id` a queue pair, and returns what that can hold. It throws if the adapter refuses.
  ibv_qp_cap create(rdma_cm_id* id, int pe);

 private:
  const Device& device_;
  ibv_qp_init_attr_ex attributes_{};
  size_t first_shape_ = 0;  // The adapter has refused those before it.
};

}  // namespace pgas::verbs
