/* Prints the ms that librdmacm takes to make COUNT connections at once to one listener.
 *
 *   bare_connections ADDRESS COUNT */
#define _POSIX_C_SOURCE 200809L

#include <netdb.h>
#include <rdma/rdma_cma.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { RESOLVE_MS = 10000 };

static void require(int status, const char* call) {
  if (status == 0) return;
  perror(call);
  exit(1);
}

static struct rdma_cm_id* new_id(struct rdma_event_channel* events) {
  struct rdma_cm_id* id = NULL;
  require(events == NULL || rdma_create_id(events, &id, NULL, RDMA_PS_TCP), "rdma_create_id");
  return id;
}

/* As small as can be, and all on one completion queue. */
static void add_queue_pair(struct rdma_cm_id* id) {
  static struct ibv_cq* queue;
  if (!queue) queue = ibv_create_cq(id->verbs, 1, NULL, NULL, 0);
  struct ibv_qp_init_attr attributes = {
      .send_cq = queue, .recv_cq = queue, .cap = {1, 1, 1, 1, 0}, .qp_type = IBV_QPT_RC};
  require(rdma_create_qp(id, NULL, &attributes), "rdma_create_qp");
}

/* For either side. */
static void establish(struct rdma_event_channel* events, int count) {
  struct rdma_conn_param parameters = {.retry_count = 6};
  while (count > 0) {
    struct rdma_cm_event* event = NULL;
    require(rdma_get_cm_event(events, &event), "rdma_get_cm_event");
    if (event->event == RDMA_CM_EVENT_ADDR_RESOLVED) {
      require(rdma_resolve_route(event->id, RESOLVE_MS), "rdma_resolve_route");
    } else if (event->event == RDMA_CM_EVENT_ROUTE_RESOLVED) {
      add_queue_pair(event->id);
      require(rdma_connect(event->id, &parameters), "rdma_connect");
    } else if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST) {
      add_queue_pair(event->id);
      require(rdma_accept(event->id, &parameters), "rdma_accept");
    } else {
      require(event->event != RDMA_CM_EVENT_ESTABLISHED, rdma_event_str(event->event));
      count--;
    }
    rdma_ack_cm_event(event);
  }
}

int main(int argc, char** argv) {
  const int count = argc == 3 ? atoi(argv[2]) : 0;
  const struct addrinfo numeric = {.ai_flags = AI_NUMERICHOST};
  struct addrinfo* address = NULL;
  if (count <= 0 || getaddrinfo(argv[1], NULL, &numeric, &address) != 0) {
    fputs("usage: bare_connections ADDRESS COUNT\n", stderr);
    return 2;
  }
  int ends[2];
  require(pipe(ends), "pipe");
  const int calling = fork() == 0;
  close(ends[calling]);
  struct rdma_event_channel* events = rdma_create_event_channel();
  struct rdma_cm_id* first = new_id(events);
  require(rdma_bind_addr(first, address->ai_addr), "rdma_bind_addr");

  if (calling) {
    struct sockaddr_in6 listener;
    require(read(ends[0], &listener, sizeof listener) <= 0, "read");
    for (int i = 0; i < count; i++) {
      require(rdma_resolve_addr(new_id(events), NULL, (struct sockaddr*)&listener, RESOLVE_MS),
              "rdma_resolve_addr");
    }
    establish(events, count);
    return (int)read(ends[0], &listener, 1); /* Stays until the listener has finished. */
  }

  struct timespec start, end;
  require(rdma_listen(first, count), "rdma_listen");
  clock_gettime(CLOCK_MONOTONIC, &start);
  require(write(ends[1], rdma_get_local_addr(first), sizeof(struct sockaddr_in6)) <= 0, "write");
  establish(events, count);
  clock_gettime(CLOCK_MONOTONIC, &end);
  printf("%.1f\n",
         (double)(end.tv_sec - start.tv_sec) * 1e3 + (double)(end.tv_nsec - start.tv_nsec) / 1e6);
  return 0;
}
