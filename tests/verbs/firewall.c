// Preloaded into a job, this drops every request to connect, as a firewall would.
#include <rdma/rdma_cma.h>

int rdma_connect(struct rdma_cm_id* id, struct rdma_conn_param* conn_param) {
  (void)id, (void)conn_param;
  return 0;
}
