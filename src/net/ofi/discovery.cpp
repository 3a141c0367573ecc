#include "net/ofi/discovery.hpp"

#include <cstring>
#include <utility>

#include "core/config/variable.hpp"

namespace pgas::ofi {
namespace {

bool has_ip_address(const fi_info& info) noexcept {
  return info.addr_format == FI_SOCKADDR || info.addr_format == FI_SOCKADDR_IN ||
         info.addr_format == FI_SOCKADDR_IN6;
}

bool is_usable(const fi_info& info) noexcept {
  const std::string_view provider = info.fabric_attr->prov_name;
  // These reach no other host. Asking for FI_REMOTE_COMM would rule out loopback as well.
  if (provider == "shm" || provider == "sm2") return false;
  // Over efa-direct, RMA fails unless its target already has the initiator's address.
  return std::string_view(info.fabric_attr->name) != "efa-direct";
}

// It offers every mode that the driver can follow, and a provider keeps those that it needs. It
// asks for no order, which would cost cxi its fast packet format.
Info hints_for(const char* provider, uint64_t capabilities) {
  Info hints(fi_allocinfo());
  if (hints == nullptr) throw std::bad_alloc();
  hints->caps = capabilities;
  hints->mode = FI_CONTEXT | FI_CONTEXT2;
  hints->ep_attr->type = FI_EP_RDM;
  hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
  hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
  hints->domain_attr->mr_mode =
      FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
  // Each worker has a domain and a lock, but memory is registered without that lock.
  const bool rma = (capabilities & FI_RMA) != 0;
  hints->domain_attr->threading = rma ? FI_THREAD_SAFE : FI_THREAD_DOMAIN;
  hints->tx_attr->op_flags = rma ? FI_DELIVERY_COMPLETE : 0;
  if (provider != nullptr) hints->fabric_attr->prov_name = strdup(provider);
  return hints;
}

// With no provider, it is for all that FI_PROVIDER allows.
std::vector<Info> query(const char* provider, uint64_t capabilities) {
  const uint32_t version =
      std::min<uint32_t>(fi_version(), FI_VERSION(FI_MAJOR_VERSION, FI_MINOR_VERSION));
  fi_info* list = nullptr;
  const int status =
      fi_getinfo(version, nullptr, nullptr, 0, hints_for(provider, capabilities).get(), &list);
  if (status != -FI_ENODATA) succeed(status, "list its providers");
  std::vector<Info> all;
  for (; list != nullptr; list = std::exchange(list->next, nullptr)) all.emplace_back(list);
  std::erase_if(all, [&](const Info& it) {
    return !is_usable(*it) ||
           (provider != nullptr && std::string_view(it->fabric_attr->prov_name) != provider);
  });
  return all;
}

std::string choose_provider(TransportChoice choice) {
  const std::vector<Info> all = query(nullptr, FI_MSG);
  for (const Info& info : all) {
    const char* name = info->fabric_attr->prov_name;
    if (provider_named(name).devices != nullptr) return name;
  }
  const bool takes_any = choice == TransportChoice::kOfi;
  if (takes_any && !all.empty()) return all.front()->fabric_attr->prov_name;
  throw Error("libfabric finds no {}; check FI_PROVIDER against `fi_info -t FI_EP_RDM`",
              takes_any ? "provider to use" : "cxi, efa or opx provider");
}

// Of messages, and also of their bytes in the target's memory.
bool keeps_writes_in_order(const fi_info& info) noexcept {
  constexpr uint64_t kAfterWrites = FI_ORDER_RAW | FI_ORDER_WAW | FI_ORDER_SAW;
  const fi_ep_attr& endpoint = *info.ep_attr;
  return (info.tx_attr->msg_order & info.rx_attr->msg_order & kAfterWrites) == kAfterWrites &&
         std::min(endpoint.max_order_raw_size, endpoint.max_order_waw_size) >=
             endpoint.max_msg_size;
}

}  // namespace

Modes::Modes(const fi_info& info) noexcept
    : provider(provider_named(info.fabric_attr->prov_name)),
      rma((info.caps & FI_RMA) != 0 && (info.tx_attr->op_flags & FI_DELIVERY_COMPLETE) != 0),
      atomics(rma && (info.caps & FI_ATOMIC) != 0 && provider.has_native_atomics),
      ordered_writes(rma && keeps_writes_in_order(info)),
      virtual_addresses((info.domain_attr->mr_mode & FI_MR_VIRT_ADDR) != 0),
      binds_regions((info.domain_attr->mr_mode & FI_MR_ENDPOINT) != 0),
      registers_buffers(rma || (info.domain_attr->mr_mode & FI_MR_LOCAL) != 0 ||
                        info.tx_attr->iov_limit < 2),
      has_ip_addresses(has_ip_address(info)) {}

// It settles for less and less, down to messages alone.
std::vector<Info> discover(const Settings& settings) {
  const std::string name = choose_provider(settings.transport);
  const Provider provider = provider_named(name);
  std::vector<Info> found;
  if (provider.has_native_atomics && settings.atomics == AtomicsChoice::kNic) {
    found = query(name.c_str(), FI_MSG | FI_RMA | FI_ATOMIC);
  }
  if (found.empty() && !provider.uses_sockets) found = query(name.c_str(), FI_MSG | FI_RMA);
  if (found.empty()) found = query(name.c_str(), FI_MSG);
  if (found.empty())
    throw Error("libfabric's provider {} has lost its device; check `fi_info`", name);
  return found;
}

}  // namespace pgas::ofi
