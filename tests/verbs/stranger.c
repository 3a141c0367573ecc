/* Calls a listener without its secret, and succeeds if it is turned away: stranger ADDRESS PORT */
#include <rdma/rdma_cma.h>
#include <stdio.h>

/* What the connection manager reports when the listener itself, not the kernel, says no. */
enum { REJECTED_BY_THE_LISTENER = 28 };

int main(int argc, char** argv) {
  struct rdma_addrinfo hints = {.ai_port_space = RDMA_PS_TCP}, *address = NULL;
  struct ibv_qp_init_attr queues = {.cap = {1, 1, 1, 1, 0}};
  struct rdma_cm_id* id = NULL;
  if (argc != 3 || rdma_getaddrinfo(argv[1], argv[2], &hints, &address) != 0 ||
      rdma_create_ep(&id, address, NULL, &queues) != 0) {
    perror("stranger");
    return 2;
  }
  const char guess[56] = {0};
  struct rdma_conn_param request = {.private_data = guess, .private_data_len = sizeof guess};
  const int refused = rdma_connect(id, &request) != 0 && id->event != NULL &&
                      id->event->status == REJECTED_BY_THE_LISTENER;
  puts(refused ? "turned away" : "not turned away");
  return !refused;
}
