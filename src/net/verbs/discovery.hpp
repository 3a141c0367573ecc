// Finds the port to use, or says why there is none.
#pragma once

#include <string>
#include <string_view>

#include "net/verbs/handles.hpp"

namespace pgas::verbs {

void require_some_device();

// `wanted` is "auto", a device, or "device:port". Among ports that are equally near, PEs take
// turns.
ConnectionId bind_to_best_port(rdma_event_channel* events, std::string_view wanted, int pe);

// "mlx5_0:1"
std::string port_name(const rdma_cm_id& bound);

}  // namespace pgas::verbs
