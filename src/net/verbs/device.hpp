#pragma once

#include <span>
#include <string>

#include "core/config/settings.hpp"
#include "core/os/mapping.hpp"
#include "net/driver.hpp"
#include "net/verbs/address.hpp"
#include "net/verbs/handles.hpp"

namespace pgas::verbs {

// The port that this PE uses. librdmacm works out its GID and MTU.
class Device {
 public:
  // The nearest active port that has an IP address, or the one that the settings name.
  Device(const Settings& settings, int pe);

  ibv_context* context() const noexcept { return port_->verbs; }
  ibv_pd* domain() const noexcept { return domain_.get(); }
  const ibv_device_attr& limits() const noexcept { return limits_; }
  size_t longest_transfer() const noexcept { return longest_transfer_; }
  sockaddr_in6 ip_address() const noexcept;  // With no port number.
  const std::string& name() const noexcept { return name_; }

  // The byte that a flush reads from a peer, and where it puts what it has read.
  net::RemoteAddress flush_target() const noexcept {
    return {reinterpret_cast<uintptr_t>(flush_page_.data()), flush_registration_->rkey};
  }
  net::LocalBuffer flush_buffer() const noexcept {
    return {flush_page_.bytes().last(1), &flush_region_};
  }

  Registration register_memory(std::span<const std::byte> memory, unsigned access) const;

 private:
  EventChannel events_;
  ConnectionId port_;
  ProtectionDomain domain_;
  ibv_device_attr limits_{};
  size_t longest_transfer_ = 0;
  std::string name_;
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

void stop_blocking(int descriptor);

}  // namespace pgas::verbs
