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

}  // namespace

void stop_blocking(int descriptor) {
  checked(fcntl(descriptor, F_SETFL, O_NONBLOCK), "set up an RDMA event descriptor");
}

Device::Device(const Settings& settings, int pe) {
  require_some_device();
  events_.reset(created(rdma_create_event_channel(),
                        "open /dev/infiniband/rdma_cm (load the "
                        "kernel module rdma_ucm)"));
  stop_blocking(events_->fd);
  listener_ = bind_to_best_port(events_.get(), settings.verbs_device, pe);
  name_ = port_name(*listener_);

  succeed(ibv_query_device(context(), &limits_), "query " + name_);
  ibv_port_attr port{};
  succeed(ibv_query_port(context(), listener_->port_num, &port), "query " + name_);
  longest_transfer_ = std::min<size_t>(port.max_msg_sz, kLongestTransfer);
  domain_.reset(created(ibv_alloc_pd(context()), "create a protection domain on " + name_));

  checked(rdma_listen(listener_.get(), kBacklog), "listen on " + name_);
  std::memcpy(&listening_.address, rdma_get_local_addr(listener_.get()), sizeof listening_.address);
  listening_.reads_in_flight = static_cast<uint8_t>(
      std::min({kMostReadsInFlight, limits_.max_qp_rd_atom, limits_.max_qp_init_rd_atom}));
  checked(getentropy(&listening_.secret, sizeof listening_.secret), "draw a secret");
}

Registration Device::try_register(std::span<const std::byte> memory,
                                  unsigned access) const noexcept {
  return Registration(
      ibv_reg_mr(domain(), const_cast<std::byte*>(memory.data()), memory.size(), access));
}

std::string Device::explain_refusal(size_t bytes) const {
  const int error = errno;
  std::string text = fmt::format("cannot register {} bytes with {}: ", bytes, name_);
  const size_t limit = resource_limit(RLIMIT_MEMLOCK);
  if ((error != ENOMEM && error != EPERM) || limit == RLIM_INFINITY) {
    return text + describe_errno(error);
  }
  return text + fmt::format(
                    "`ulimit -l` is {} KiB, and this PE needs at least {} KiB; raise it, "
                    "best to unlimited",
                    limit / kKiB, pinned_kib() + round_up(bytes, kKiB) / kKiB);
}

Registration Device::register_memory(std::span<const std::byte> memory, unsigned access) const {
  Registration registration = try_register(memory, access);
  if (!registration) throw Error("{}", explain_refusal(memory.size()));
  return registration;
}

}  // namespace pgas::verbs
