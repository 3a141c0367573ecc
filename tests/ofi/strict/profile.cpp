// What each provider offers, and the calls by which a PE finds it.
#include "profile.hpp"

#include <dlfcn.h>
#include <glob.h>
#include <rdma/fi_errno.h>

#include <algorithm>
#include <cstring>

namespace strict {
namespace {

// The sources are fi_cxi(7), fi_efa(7) and fi_opx(7). For efa these are the demands of both of its
// fabrics together. opx alone keeps order here, so that one profile covers that mode.
constexpr std::array kProfiles{
    Profile{.name = "cxi",
            .nics = {"cxi0", "cxi1"},
            .address_format = FI_ADDR_CXI,
            .mr_mode = FI_MR_ENDPOINT | FI_MR_ALLOCATED | FI_MR_PROV_KEY,
            .mode = 0,
            .inject_size = 192,
            .has_wait_descriptor = true,
            .has_native_atomics = true,
            .keeps_order = false},
    Profile{.name = "efa",
            .nics = {"efa_0-rdm", "efa_1-rdm"},
            .address_format = FI_ADDR_EFA,
            .mr_mode = FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY,
            .mode = FI_CONTEXT2,
            .inject_size = 32,
            .has_wait_descriptor = false,
            .has_native_atomics = false,
            .keeps_order = false},
    Profile{.name = "opx",
            .nics = {"hfi1_0", "hfi1_1"},
            .address_format = FI_ADDR_OPX,
            .mr_mode = 0,
            .mode = FI_CONTEXT2,
            .inject_size = 64,
            .has_wait_descriptor = true,
            .has_native_atomics = false,
            .keeps_order = true},
};

// The driver's module has loaded libfabric, but not for all to see.
template <class Function>
Function* real(const char* name) {
  static void* const library = dlopen("libfabric.so.1", RTLD_LAZY | RTLD_NOLOAD);
  return reinterpret_cast<Function*>(dlsym(library, name));
}

fi_info* copy_of(const fi_info* info) { return real<decltype(fi_dupinfo)>("fi_dupinfo")(info); }

void rename(char*& name, std::string_view to) {
  std::free(name);
  name = strndup(to.data(), to.size());
}

fi_info* find_real_info() {
  fi_info* hints = copy_of(nullptr);
  hints->caps = FI_MSG | FI_RMA | (variable("PGAS_ATOMICS") == "nic" ? FI_ATOMIC : 0);
  hints->addr_format = FI_SOCKADDR_IN;
  hints->ep_attr->type = FI_EP_RDM;
  hints->domain_attr->threading = FI_THREAD_SAFE;
  hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
  hints->domain_attr->mr_mode = (profile().mr_mode & FI_MR_VIRT_ADDR) != 0 ? 1 /* basic */ : 0;
  rename(hints->fabric_attr->prov_name, "tcp");
  fi_info* found = nullptr;
  const int status = real<decltype(fi_getinfo)>("fi_getinfo")(FI_VERSION(1, 15), "127.0.0.1",
                                                              nullptr, FI_SOURCE, hints, &found);
  real<decltype(fi_freeinfo)>("fi_freeinfo")(hints);
  require(status == 0, "there is no tcp provider");
  return found;
}

fi_info* offer(const fi_info& hints, std::string_view fabric, const char* nic) {
  const Profile& own = profile();
  fi_info* info = copy_of(&real_info());
  info->caps = hints.caps;
  info->mode = own.mode;
  info->addr_format = own.address_format;
  info->tx_attr->op_flags = hints.tx_attr->op_flags;
  info->tx_attr->inject_size = own.inject_size;
  info->tx_attr->iov_limit = 1;
  info->tx_attr->msg_order = info->rx_attr->msg_order =
      own.keeps_order ? FI_ORDER_RAW | FI_ORDER_WAW | FI_ORDER_SAW : 0;
  info->ep_attr->max_msg_size = kMaxTransfer;
  info->ep_attr->max_order_raw_size = info->ep_attr->max_order_waw_size = kMaxTransfer;
  info->domain_attr->mr_mode = own.mr_mode;
  rename(info->domain_attr->name, nic);
  rename(info->fabric_attr->name, fabric);
  rename(info->fabric_attr->prov_name, own.name);
  return info;
}

bool suits(const fi_info& hints) {
  const Profile& own = profile();
  const char* wanted = hints.fabric_attr->prov_name;
  return (wanted == nullptr || own.name == wanted) && (own.mode & ~hints.mode) == 0 &&
         (own.mr_mode & ~hints.domain_attr->mr_mode) == 0 &&
         (!has_quirk("no_delivery_complete") ||
          (hints.tx_attr->op_flags & FI_DELIVERY_COMPLETE) == 0);
}

}  // namespace

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

const Profile& profile() {
  static const auto* const chosen =
      std::ranges::find(kProfiles, variable("STRICT_FABRIC"), &Profile::name);
  require(chosen != kProfiles.end(), "STRICT_FABRIC names no profile");
  return *chosen;
}

bool has_quirk(std::string_view quirk) { return variable("STRICT_FABRIC_QUIRK") == quirk; }

fi_info& real_info() {
  static fi_info* const info = find_real_info();
  return *info;
}

int open_real_fabric(fi_fabric_attr* attributes, fid_fabric** fabric, void* context) {
  return real<decltype(fi_fabric)>("fi_fabric")(attributes, fabric, context);
}

bool is_in_libfabric(const void* caller) {
  Dl_info file{};
  return dladdr(caller, &file) != 0 && std::strstr(file.dli_fname, "/libfabric.so") != nullptr;
}

}  // namespace strict

extern "C" int fi_getinfo(uint32_t version, const char* node, const char* service, uint64_t flags,
                          const fi_info* hints, fi_info** info) {
  using namespace strict;
  if (is_in_libfabric(__builtin_return_address(0))) {
    return real<decltype(fi_getinfo)>("fi_getinfo")(version, node, service, flags, hints, info);
  }
  *info = nullptr;
  if (!suits(*hints)) return -FI_ENODATA;
  const auto add_fabric = [&](std::string_view fabric) {
    for (const char* nic : profile().nics) info = &(*info = offer(*hints, fabric, nic))->next;
  };
  if (profile().name == "efa") add_fabric("efa-direct");
  add_fabric(profile().name);
  return 0;
}

// The host seems to have the profile's NIC.
extern "C" int glob(const char* pattern, int flags, int (*on_error)(const char*, int),
                    glob_t* found) noexcept {
  const bool is_ours = std::strstr(pattern, std::string(strict::profile().nics[0], 3).c_str());
  return reinterpret_cast<decltype(glob)*>(dlsym(RTLD_NEXT, "glob"))(
      is_ours ? "/dev/null" : pattern, flags, on_error, found);
}
