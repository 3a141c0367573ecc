#include "runtime/backend.hpp"

#include <sys/eventfd.h>

#include <algorithm>
#include <array>

#include "core/config/ucx_defaults.hpp"
#include "core/config/variable.hpp"
#include "core/error.hpp"
#include "core/os/file.hpp"
#include "core/os/module.hpp"
#include "core/os/mpi.hpp"
#include "net/ofi/defaults.hpp"

namespace pgas {
namespace {

constexpr size_t kSpareDescriptors = 20;

std::unique_ptr<net::Adapter> load(std::string_view backend, std::string_view packages,
                                   const Settings& settings, int pe) {
  // Short of file descriptors, the libraries would only say that they find no device.
  std::array<File, kSpareDescriptors> spare;
  for (File& file : spare) file = File::adopt(eventfd(0, EFD_CLOEXEC), "start the network");
  spare = {};
  auto* entry = reinterpret_cast<net::OpenAdapter*>(
      load_module(backend, net::kOpenAdapterSymbol,
                  fmt::format("install {}, and build pgas with that", packages)));
  return std::unique_ptr<net::Adapter>(entry(settings, pe));
}

std::unique_ptr<net::Adapter> open_ucx(const Settings& settings, int pe) {
  // UCX reads these as it loads. They stop it from catching signals, logging to stdout, and hooking
  // the program's memory calls. An MPI needs those hooks for its registration cache.
  std::vector<std::string> defaults{"UCX_ERROR_SIGNALS=", "UCX_DEBUG_SIGNO=0",
                                    "UCX_LOG_FILE=stderr"};
  if (!mpi::is_loaded()) defaults.emplace_back("UCX_MEM_EVENTS=no");
  const ScopedVariables restraint(UcxChoices().unless_chosen(defaults));
  return load("ucx", "UCX (libucx-dev)", settings, pe);
}

bool has_nic_for_ofi() { return std::ranges::any_of(ofi::kProviders, &ofi::Provider::has_device); }

std::unique_ptr<net::Adapter> open_ofi(const Settings& settings, int pe) {
  // Loading libfabric can take a fifth of a second.
  if (settings.transport == TransportChoice::kAuto && !has_nic_for_ofi()) {
    throw Error("this host has no Slingshot, EFA or Omni-Path NIC");
  }
  const ScopedVariables restraint(ofi::default_variables());
  return load("ofi", "libfabric (libfabric-dev)", settings, pe);
}

std::unique_ptr<net::Adapter> open(TransportChoice transport, const Settings& settings, int pe) {
  if (transport == TransportChoice::kUcx) return open_ucx(settings, pe);
  if (transport == TransportChoice::kOfi) return open_ofi(settings, pe);
  return load("verbs", "libibverbs-dev and librdmacm-dev", settings, pe);
}

std::string_view device_of(TransportChoice transport) {
  return transport == TransportChoice::kOfi ? "Slingshot, EFA or Omni-Path NIC" : "RDMA port";
}

// Whoever names a port expects that it is used.
TransportChoice required_by(const Settings& settings) {
  const bool names_a_port =
      settings.transport == TransportChoice::kAuto && settings.verbs_device != "auto";
  return names_a_port ? TransportChoice::kVerbs : settings.transport;
}

}  // namespace

void Backend::Shortfall::add(const Shortfall& other) noexcept {
  for (size_t index = 0; index < pes.size(); ++index) {
    if (!pes[index]) pes[index] = other.pes[index];
  }
}

Backend::Backend(const Settings& settings, int pe, bool several_nodes) : pe_(pe) {
  if (settings.transport != TransportChoice::kAuto) {
    reason_ = "PGAS_TRANSPORT asks for it";
    adapter_ = open(settings.transport, settings, pe);
    return;
  }
  const TransportChoice required = required_by(settings);
  for (size_t index = 0; several_nodes && index < offers_.size(); ++index) {
    if (required != TransportChoice::kAuto && required != kPreferred[index]) continue;
    try {
      offers_[index].adapter = open(kPreferred[index], settings, pe);
    } catch (const std::exception& fault) {
      if (required != TransportChoice::kAuto) throw;
      offers_[index].fault = fault.what();
    }
  }
}

Backend::Shortfall Backend::shortfall() const noexcept {
  Shortfall own;
  for (size_t index = 0; index < offers_.size(); ++index) {
    if (offers_[index].adapter == nullptr) own.pes[index] = pe_;
  }
  return own;
}

void Backend::settle(const Settings& settings, Bootstrap& bootstrap, const Shortfall& shortfall) {
  if (adapter_ != nullptr) {
    if (const auto fault = adapter_->agree_on_fabric(bootstrap)) throw Error("{}", *fault);
    return adapter_->listen(bootstrap, settings.workers);
  }
  std::array<std::string, kPreferred.size()> reasons;
  for (size_t index = 0; index < offers_.size(); ++index) {
    Offer offer = std::move(offers_[index]);
    if (adapter_ != nullptr) continue;
    const std::string_view device = device_of(kPreferred[index]);
    if (const std::optional<int> pe = shortfall.pes[index]) {
      reason_ = offer.adapter == nullptr ? offer.fault
                                         : fmt::format("PE {} has no usable {}", *pe, device);
    } else if (const auto fault = offer.adapter->agree_on_fabric(bootstrap)) {
      if (required_by(settings) != TransportChoice::kAuto) throw Error("{}", *fault);
      reason_ = *fault;
    } else {
      reason_ = fmt::format("every PE has a usable {}", device);
      adapter_ = std::move(offer.adapter);
    }
    reasons[index] = reason_;
  }
  const auto& [of_ofi, of_verbs] = reasons;
  // A job that passes over such a NIC is slow, so its user will want to know why.
  if (has_nic_for_ofi() && !of_ofi.empty() && !of_verbs.empty()) {
    reason_ = fmt::format("{}, and {}", of_ofi, of_verbs);
  }
  if (adapter_ != nullptr) return adapter_->listen(bootstrap, settings.workers);
  try {
    adapter_ = open_ucx(settings, pe_);
    adapter_->listen(bootstrap, settings.workers);
  } catch (const std::exception& fault) {
    throw Error(
        "a job of several nodes needs verbs or UCX. As for verbs, {}. As for UCX, {}. "
        "libfabric could serve instead, but {}",
        of_verbs, fault.what(), of_ofi);
  }
}

std::string Backend::describe() const {
  return fmt::format("{} (as {})", adapter_->describe(), reason_);
}

}  // namespace pgas
