// What the strict adapter says of itself, and how it registers memory.
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <utility>

#include "shim.hpp"

using strict::option;
using strict::real;

namespace {

constexpr int kCompletionVectors = 4;

decltype(verbs_context::query_port) real_query_port = nullptr;
std::atomic<bool> fork_is_initialized = false;

int query_port(ibv_context* context, uint8_t number, ibv_port_attr* port, size_t bytes) {
  const int error = real_query_port(context, number, port, bytes);
  if (option("infiniband", context->device)) port->link_layer = IBV_LINK_LAYER_INFINIBAND;
  if (option("down", context->device)) port->state = IBV_PORT_DOWN;
  if (const auto gbps = option("gbps", context->device)) {
    port->active_width = gbps == 25 ? 1 : 2;     // One lane, or four.
    port->active_speed = gbps == 200 ? 64 : 32;  // HDR, or EDR.
  }
  return error;
}

}  // namespace

ibv_context* ibv_open_device(ibv_device* device) {
  ibv_context* context = real<ibv_open_device>("ibv_open_device")(device);
  if (context == nullptr) return nullptr;
  if (option("iwarp", device)) device->transport_type = IBV_TRANSPORT_IWARP;
  context->num_comp_vectors = kCompletionVectors;
  real_query_port = std::exchange(verbs_get_ctx(context)->query_port, query_port);
  return context;
}

int ibv_query_device(ibv_context* context, ibv_device_attr* limits) {
  const int error = real<ibv_query_device>("ibv_query_device")(context, limits);
  limits->max_cqe = strict::kLargestCompletionQueue;
  limits->max_qp_wr = strict::largest_send_queue();
  limits->max_qp = option("max_qp").value_or(limits->max_qp);
  if (option("no_srq", context->device)) limits->max_srq = limits->max_srq_wr = 0;
  if (option("efa", context->device)) limits->vendor_id = 0x1d0f;
  if (option("reorder")) limits->vendor_part_id = 0xffff;
  return error;
}

ibv_fork_status ibv_is_fork_initialized() {
  if (!option("old_kernel")) return real<ibv_is_fork_initialized>("ibv_is_fork_initialized")();
  return fork_is_initialized ? IBV_FORK_ENABLED : IBV_FORK_DISABLED;
}

int ibv_fork_init() {
  fork_is_initialized = true;
  return real<ibv_fork_init>("ibv_fork_init")();
}

ibv_mr* ibv_reg_mr_iova2(ibv_pd* pd, void* addr, size_t length, uint64_t iova, unsigned access) {
  strict::count("registrations");
  if ((access & IBV_ACCESS_RELAXED_ORDERING) != 0) {
    strict::count((access & IBV_ACCESS_REMOTE_WRITE) != 0 ? "relaxed_windows" : "relaxed_buffers");
  }
  if (option("old_kernel")) {
    strict::require(fork_is_initialized, "a fork could part the process from its queues");
    // As libibverbs does on such a kernel.
    const size_t skipped = reinterpret_cast<uintptr_t>(addr) % static_cast<size_t>(getpagesize());
    madvise(static_cast<char*>(addr) - skipped, skipped + length, MADV_DONTFORK);
  }
  return real<ibv_reg_mr_iova2>("ibv_reg_mr_iova2")(pd, addr, length, iova, access);
}
