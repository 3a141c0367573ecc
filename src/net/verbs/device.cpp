#include "net/verbs/device.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "core/os/limits.hpp"
#include "net/verbs/fork.hpp"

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

Device::Device(Port port, AutoSwitch relaxed_ordering, int rank_on_host)
    : port_(std::move(port)),
      relaxed_ordering_(relaxed_ordering),
      rank_on_host_(rank_on_host),
      events_(open_event_channel()),
      bound_(bind(events_.get())),
      flush_page_(Mapping::anonymous(page_size())) {
  stop_blocking(context()->async_fd);
  succeed(ibv_query_device(context(), &limits_), "query " + name());
  ibv_port_attr attributes{};
  succeed(ibv_query_port(context(), bound_->port_num, &attributes), "query " + name());
  longest_transfer_ = std::min<size_t>(attributes.max_msg_sz, kLongestTransfer);
  domain_.reset(created(ibv_alloc_pd(context()), "create a protection domain on " + name()));
  // Never with relaxed ordering: a read of it must follow all earlier writes to memory.
  flush_registration_ =
      register_with(flush_page_.bytes(), IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ);
  flush_region_.local_key = flush_registration_->lkey;
}

std::string Device::describe() const {
  return fmt::format("{} at {}, {} at {:g} Gb/s, with {} writes", name(),
                     port_.subnet.address.text(), is_infiniband() ? "InfiniBand" : "Ethernet",
                     port_.rate / 1000.0, keeps_order() ? "ordered" : "unordered");
}

ConnectionId Device::bind(rdma_event_channel* events) const {
  ConnectionId id = create_id(events);
  sockaddr_storage any_port = ip_address();
  checked(rdma_bind_addr(id.get(), reinterpret_cast<sockaddr*>(&any_port)), "bind to " + name());
  return id;
}

// Relaxed ordering is harmless in a buffer that is looked at only after a completion.
unsigned Device::flags_for(net::MemoryAccess access) const noexcept {
  using enum net::MemoryAccess;
  const bool is_relaxed =
      access == kAll ? relaxed_ordering_ == AutoSwitch::kYes : relaxed_ordering_ != AutoSwitch::kNo;
  unsigned flags = is_relaxed ? unsigned{IBV_ACCESS_RELAXED_ORDERING} : 0;
  if (access == kLocalWrite || access == kAll) flags |= IBV_ACCESS_LOCAL_WRITE;
  if (access == kRemoteRead || access == kAll) flags |= IBV_ACCESS_REMOTE_READ;
  if (access == kAll) flags |= IBV_ACCESS_REMOTE_WRITE;
  if (access == kAll && limits_.atomic_cap != IBV_ATOMIC_NONE) flags |= IBV_ACCESS_REMOTE_ATOMIC;
  return flags;
}

Registration Device::register_memory(std::span<const std::byte> memory,
                                     net::MemoryAccess access) const {
  const auto make = [&] { return register_with(memory, flags_for(access)); };
  return access == net::MemoryAccess::kAll ? register_inheritable(memory, make) : make();
}

Registration Device::register_with(std::span<const std::byte> memory, unsigned flags) const {
  // Unlike ibv_reg_mr, this leaves out a flag that is optional where the kernel lacks it.
  Registration registration(ibv_reg_mr_iova2(domain(), const_cast<std::byte*>(memory.data()),
                                             memory.size(),
                                             reinterpret_cast<uintptr_t>(memory.data()), flags));
  if (registration) return registration;
  const int error = errno;
  const size_t limit = resource_limit(RLIMIT_MEMLOCK);
  const bool is_over_limit = (error == ENOMEM || error == EPERM) && limit != RLIM_INFINITY;
  throw Error(
      "cannot register {} bytes with {}: {}", memory.size(), name(),
      is_over_limit
          ? fmt::format("`ulimit -l` is {} KiB, and this PE needs at least {} KiB; raise it, "
                        "best to unlimited",
                        limit / kKiB, pinned_kib() + round_up(memory.size(), kKiB) / kKiB)
          : describe_errno(error));
}

Listener::Listener(const Device& device)
    : events_(open_event_channel()), id_(device.bind(events())) {
  checked(rdma_listen(id_.get(), kBacklog), "listen on " + device.name());
  std::memcpy(&address_.listener, rdma_get_local_addr(id_.get()), sizeof address_.listener);
  address_.parameters = {
      device.flush_target().address, static_cast<uint32_t>(device.flush_target().key),
      static_cast<uint32_t>(std::min({kMostReadsInFlight, device.limits().max_qp_rd_atom,
                                      device.limits().max_qp_init_rd_atom}))};
  checked(getentropy(&address_.secret, sizeof address_.secret), "draw a secret");
}

}  // namespace pgas::verbs
