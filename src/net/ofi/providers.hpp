// What fi_getinfo does not tell of a provider. This needs no libfabric, so that a job can ask it
// before it loads one.
#pragma once

#include <glob.h>

#include <algorithm>
#include <array>
#include <string_view>

namespace pgas::ofi {

struct Provider {
  bool has_device() const noexcept {
    if (devices == nullptr) return false;
    glob_t found{};
    const bool any = glob(devices, GLOB_NOSORT, nullptr, &found) == 0;
    globfree(&found);
    return any;
  }

  std::string_view name{};
  // A pattern for its NICs' files. It is set if neither verbs nor UCX serves that fabric well.
  const char* devices = nullptr;
  // It only imitates RMA with messages, and the engine's own are cheaper.
  bool uses_sockets = false;
  bool has_native_atomics = false;
  // Its wait descriptor may stay silent though there is a completion.
  bool misses_events = false;
};

inline constexpr std::array kProviders{
    Provider{.name = "cxi",
             .devices = "/dev/cxi[0-9]*",
             .has_native_atomics = true,
             .misses_events = true},
    Provider{.name = "efa", .devices = "/sys/bus/pci/drivers/efa/*:*"},
    Provider{.name = "opx", .devices = "/dev/hfi1_[0-9]*"},
    Provider{.name = "tcp", .uses_sockets = true},
    Provider{.name = "net", .uses_sockets = true},
    Provider{.name = "sockets", .uses_sockets = true},
    Provider{.name = "udp", .uses_sockets = true},
};

// In a name such as "tcp;ofi_rxm" the first part counts.
inline Provider provider_named(std::string_view name) noexcept {
  const auto* known =
      std::ranges::find(kProviders, name.substr(0, name.find(';')), &Provider::name);
  return known != kProviders.end() ? *known : Provider{};
}

}  // namespace pgas::ofi
