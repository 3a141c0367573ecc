#include "net/verbs/device.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "core/os/limits.hpp"
#include "net/verbs/discovery.hpp"

namespace pgas::verbs {
namespace {

// Every PE of a job may connect at once. The kernel cuts this down to its own limit.
constexpr int kBacklog = 65536;

constexpr int kMostReadsInFlight = 16;

// Some devices claim 2 GiB, which a signed length somewhere below may not survive.
constexpr size_t kLongestTransfer = kGiB;

size_t pinned_kib() {
  std::ifstream status("/proc/thread-self/status");
  size_t kib = 0;
  for (std::string word; status >> word;) {
    if (word == "VmPin:") status >> kib;
  }
  return kib;
}

EventChannel open_event_channel() {
  EventChannel events(created(rdma_create_event_channel(),
                              "open /dev/infiniband/rdma_cm (load the kernel module rdma_ucm)"));
  stop_blocking(events->fd);
  return events;
}

sockaddr_in6 local_address_of(rdma_cm_id* id) noexcept {
  sockaddr_in6 address{};
  std::memcpy(&address, rdma_get_local_addr(id), sizeof address);
  return address;
}

}  // namespace

void stop_blocking(int descriptor) {
  checked(fcntl(descriptor, F_SETFL, O_NONBLOCK), "set up an RDMA event descriptor");
}

Device::Device(const Settings& settings, int pe) : flush_page_(Mapping::anonymous(page_size())) {
  require_some_device();
  events_ = open_event_channel();
  port_ = bind_to_best_port(events_.get(), settings.verbs_device, pe);
  name_ = port_name(*port_);
  stop_blocking(context()->async_fd);

  succeed(ibv_query_device(context(), &limits_), "query " + name_);
  ibv_port_attr port{};
  succeed(ibv_query_port(context(), port_->port_num, &port), "query " + name_);
  longest_transfer_ = std::min<size_t>(port.max_msg_sz, kLongestTransfer);
  domain_.reset(created(ibv_alloc_pd(context()), "create a protection domain on " + name_));
  flush_registration_ =
      register_memory(flush_page_.bytes(), IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ);
  flush_region_.local_key = flush_registration_->lkey;
}

sockaddr_in6 Device::ip_address() const noexcept {
  sockaddr_in6 address = local_address_of(port_.get());
  address.sin6_port = 0;  // A sockaddr_in has its port in the same place.
  return address;
}

Registration Device::register_memory(std::span<const std::byte> memory, unsigned access) const {
  Registration registration(
      ibv_reg_mr(domain(), const_cast<std::byte*>(memory.data()), memory.size(), access));
  if (registration) return registration;
  const int error = errno;
  const size_t limit = resource_limit(RLIMIT_MEMLOCK);
  const bool is_over_limit = (error == ENOMEM || error == EPERM) && limit != RLIM_INFINITY;
  throw Error(
      "cannot register {} bytes with {}: {}", memory.size(), name_,
      is_over_limit
          ? fmt::format("`ulimit -l` is {} KiB, and this PE needs at least {} KiB; raise it, "
                        "best to unlimited",
                        limit / kKiB, pinned_kib() + round_up(memory.size(), kKiB) / kKiB)
          : describe_errno(error));
}

Listener::Listener(const Device& device) : events_(open_event_channel()) {
  rdma_cm_id* id = nullptr;
  checked(rdma_create_id(events(), &id, nullptr, RDMA_PS_TCP), "create an RDMA id");
  id_.reset(id);
  sockaddr_in6 any_port = device.ip_address();
  checked(rdma_bind_addr(id, reinterpret_cast<sockaddr*>(&any_port)), "bind to " + device.name());
  checked(rdma_listen(id, kBacklog), "listen on " + device.name());
  address_.listener = local_address_of(id);
  address_.parameters = {
      device.flush_target().address, static_cast<uint32_t>(device.flush_target().key),
      static_cast<uint32_t>(std::min({kMostReadsInFlight, device.limits().max_qp_rd_atom,
                                      device.limits().max_qp_init_rd_atom}))};
  checked(getentropy(&address_.secret, sizeof address_.secret), "draw a secret");
}

}  // namespace pgas::verbs
