// The strict adapter's connection manager, which loses things as a busy fabric does.
#include <rdma/rdma_cma.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <set>

#include "shim.hpp"

using strict::count;
using strict::option;
using strict::real;

namespace {

// Each of these belongs to the thread that makes connections.
thread_local ibv_qp* accepted_with_long_delay = nullptr;
thread_local std::set<rdma_cm_id*> lost_calls;

bool are_routes_bad() {
  static const auto first_use = std::chrono::steady_clock::now();
  return std::chrono::steady_clock::now() - first_use <
         std::chrono::seconds(option("bad_routes").value_or(0));
}

}  // namespace

int rdma_resolve_route(rdma_cm_id* id, int timeout_ms) {
  count("route_queries");
  return real<rdma_resolve_route>("rdma_resolve_route")(id, timeout_ms);
}

int rdma_connect(rdma_cm_id* id, rdma_conn_param* conn_param) {
  rdma_conn_param parameters = *conn_param;
  const std::array<char, 56> no_secret{};
  if (rdma_get_dst_port(id) == 0) {
    count("knocks");
  } else if (count("calls") <= option("bad_calls")) {
    // The listener's rejection will stand in for the timeout.
    parameters.private_data = no_secret.data();
    lost_calls.insert(id);
  }
  return real<rdma_connect>("rdma_connect")(id, &parameters);
}

int rdma_accept(rdma_cm_id* id, rdma_conn_param* conn_param) {
  if (count("accepts") <= option("bad_accepts")) {
    errno = EINVAL;
    return -1;
  }
  const int status = real<rdma_accept>("rdma_accept")(id, conn_param);
  if (status == 0) accepted_with_long_delay = id->qp;
  return status;
}

int ibv_modify_qp(ibv_qp* qp, ibv_qp_attr* attr, int attr_mask) {
  if (qp == accepted_with_long_delay && (attr_mask & IBV_QP_MIN_RNR_TIMER) != 0 &&
      attr->min_rnr_timer != 0) {
    accepted_with_long_delay = nullptr;
  }
  return real<ibv_modify_qp>("ibv_modify_qp")(qp, attr, attr_mask);
}

int rdma_get_cm_event(rdma_event_channel* channel, rdma_cm_event** event) {
  strict::require(accepted_with_long_delay == nullptr,
                  "an accepted queue pair would stall its peer for 655 ms");
  const int status = real<rdma_get_cm_event>("rdma_get_cm_event")(channel, event);
  if (status != 0) return status;
  rdma_cm_event& it = **event;
  if (it.event == RDMA_CM_EVENT_ROUTE_RESOLVED && are_routes_bad()) {
    it.event = RDMA_CM_EVENT_ROUTE_ERROR;
    it.status = -ETIMEDOUT;
  } else if (it.event == RDMA_CM_EVENT_REJECTED && lost_calls.erase(it.id) != 0) {
    it.event = RDMA_CM_EVENT_UNREACHABLE;
    it.status = -ETIMEDOUT;
  } else if (it.event == RDMA_CM_EVENT_CONNECT_REQUEST && it.id->route.num_paths > 0) {
    // These have come through the caller's kernel and ours.
    strict::note("service_level", it.id->route.path_rec->sl);
    strict::note("traffic_class", it.id->route.path_rec->traffic_class);
  }
  return 0;
}
