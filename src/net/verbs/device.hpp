#pragma once

#include <span>
#include <string>

#include "core/config/settings.hpp"
#include "core/os/mapping.hpp"
#include "net/driver.hpp"
#include "net/verbs/address.hpp"
#include "net/verbs/handles.hpp"
#include "net/verbs/port.hpp"

namespace pgas::verbs {

// The port that this PE uses. librdmacm works out its GID and MTU.
class Device {
 public:
  Device(Port port, AutoSwitch relaxed_ordering, int rank_on_host);

  ibv_context* context() const noexcept { return bound_->verbs; }
  ibv_pd* domain() const noexcept { return domain_.get(); }
  const ibv_device_attr& limits() const noexcept { return limits_; }
  size_t longest_transfer() const noexcept { return longest_transfer_; }
  sockaddr_storage ip_address() const noexcept { return port_.subnet.address.with_port(0); }
  const std::string& name() const noexcept { return port_.name; }
  bool is_infiniband() const noexcept { return port_.is_infiniband; }
  bool keeps_order() const noexcept { return port_.keeps_order; }
  std::string describe() const;

  // Each has its own interrupt, and so its own core.
  int completion_vector() const noexcept { return rank_on_host_ % context()->num_comp_vectors; }

  ConnectionId bind(rdma_event_channel* events) const;

  // The byte that a flush reads from a peer, and where it puts what it has read.
  net::RemoteAddress flush_target() const noexcept {
    return {reinterpret_cast<uintptr_t>(flush_page_.data()), flush_registration_->rkey};
  }
  net::LocalBuffer flush_buffer() const noexcept {
    return {flush_page_.bytes().last(1), &flush_region_};
  }

  Registration register_memory(std::span<const std::byte> memory, net::MemoryAccess access) const;

 private:
  unsigned flags_for(net::MemoryAccess access) const noexcept;
  Registration register_with(std::span<const std::byte> memory, unsigned flags) const;

  Port port_;
  AutoSwitch relaxed_ordering_;
  int rank_on_host_;
  EventChannel events_;
  ConnectionId bound_;
  ProtectionDomain domain_;
  ibv_device_attr limits_{};
  size_t longest_transfer_ = 0;
  Mapping flush_page_;
  Registration flush_registration_;
  net::MemoryRegion flush_region_;
};

// Where one worker takes connections.
class Listener {
 public:
  explicit Listener(const Device& device);

  rdma_event_channel* events() const noexcept { return events_.get(); }
  const WorkerAddress& address() const noexcept { return address_; }

 private:
  EventChannel events_;
  ConnectionId id_;
  WorkerAddress address_{};
};

}  // namespace pgas::verbs
