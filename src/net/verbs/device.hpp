#pragma once

#include <span>
#include <string>

#include "core/config/settings.hpp"
#include "net/verbs/handles.hpp"
#include "net/verbs/wire.hpp"

namespace pgas::verbs {

// The port that this PE uses, with a listener on it. librdmacm works out its GID and MTU.
class Device {
 public:
  // The nearest active port that has an IP address, or the one that the settings name.
  Device(const Settings& settings, int pe);

  ibv_context* context() const noexcept { return listener_->verbs; }
  ibv_pd* domain() const noexcept { return domain_.get(); }
  rdma_event_channel* events() const noexcept { return events_.get(); }
  const ibv_device_attr& limits() const noexcept { return limits_; }
  size_t longest_transfer() const noexcept { return longest_transfer_; }
  const Listening& listening() const noexcept { return listening_; }
  const std::string& name() const noexcept { return name_; }

  // Null on failure, which explain_refusal() then puts into words.
  Registration try_register(std::span<const std::byte> memory, unsigned access) const noexcept;
  std::string explain_refusal(size_t bytes) const;
  Registration register_memory(std::span<const std::byte> memory, unsigned access) const;

 private:
  EventChannel events_;
  ConnectionId listener_;
  ProtectionDomain domain_;
  ibv_device_attr limits_{};
  size_t longest_transfer_ = 0;
  Listening listening_{};
  std::string name_;
};

void stop_blocking(int descriptor);

}  // namespace pgas::verbs
