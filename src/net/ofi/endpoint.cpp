#include "net/ofi/endpoint.hpp"

#include <rdma/fi_atomic.h>
#include <rdma/fi_cm.h>
#include <sys/mman.h>

namespace pgas::ofi {
namespace {

// The engine copies a message that must be registered to a bounce buffer of this size.
constexpr size_t kMaxBouncedMessage = 8 * kKiB;
// With the provider's headers, this fits one packet of the kernel's.
constexpr size_t kMaxMessage = 63 * kKiB;

uint64_t flags_for(net::MemoryAccess access, const Modes& modes) {
  using enum net::MemoryAccess;
  if (access == kRemoteRead) return FI_REMOTE_READ;
  const uint64_t source = FI_SEND | (modes.rma ? FI_WRITE : 0);
  if (access == kLocalRead) return source;
  const uint64_t local = source | FI_RECV | (modes.rma ? FI_READ : 0);
  return access == kLocalWrite ? local : local | FI_REMOTE_READ | FI_REMOTE_WRITE;
}

}  // namespace

Endpoint::Endpoint(fid_fabric& fabric, fi_info& info, int n_pes)
    : fabric_(fabric),
      info_(info),
      modes_(info),
      max_message_(round_down(std::min(modes_.registers_buffers ? kMaxBouncedMessage : kMaxMessage,
                                       info.ep_attr->max_msg_size),
                              alignof(net::Header))),
      memory_(Mapping::anonymous((kReceives + kSlots) * sizeof(Slot) + kReceives * max_message_)) {
  const std::string hint =
      modes_.provider.name == "cxi" ? " (check SLINGSHOT_VNIS and SLINGSHOT_SVC_IDS)" : "";
  domain_ = opened<fid_domain>(fmt::format("open {}{}", info.domain_attr->name, hint),
                               [&](auto made) { return fi_domain(&fabric, &info, made, nullptr); });
  open_queue();
  fi_av_attr table{};
  table.type = info.domain_attr->av_type;
  table.count = static_cast<size_t>(n_pes);
  peers_ = opened<fid_av>("open an address vector", [&](auto made) {
    return fi_av_open(domain_.get(), &table, made, nullptr);
  });
  endpoint_ = opened<fid_ep>("open an endpoint", [&](auto made) {
    return fi_endpoint(domain_.get(), &info, made, nullptr);
  });
  succeed(fi_ep_bind(get(), &queue_->fid, FI_TRANSMIT | FI_RECV), "bind a completion queue");
  succeed(fi_ep_bind(get(), &peers_->fid, 0), "bind an address vector");
  succeed(fi_enable(get()), "enable an endpoint");
  if (!modes_.registers_buffers) return;
  // On an old kernel a fork would make these copy-on-write, and leave the NIC with the copy.
  madvise(memory_.data(), memory_.size(), MADV_DONTFORK);
  region_ = register_memory(memory_.bytes(), net::MemoryAccess::kLocalWrite);
}

// A region outlives the receives that use it, unless it is bound: then it holds the endpoint open.
Endpoint::~Endpoint() {
  if (!modes_.binds_regions) endpoint_.reset();
}

// It has room for a completion of every slot.
void Endpoint::open_queue() {
  fi_cq_attr attributes{};
  attributes.size = slots().size();
  attributes.format = FI_CQ_FORMAT_MSG;
  attributes.wait_obj = FI_WAIT_FD;
  const auto open = [&](auto made) {
    return fi_cq_open(domain_.get(), &attributes, made, nullptr);
  };
  if (fid_cq* queue = nullptr; open(&queue) == 0) {
    queue_.reset(queue);
    if (int found = -1; fi_control(&queue->fid, FI_GETWAIT, &found) == 0) wait_descriptor_ = found;
    return;
  }
  attributes.wait_obj = FI_WAIT_NONE;
  queue_ = opened<fid_cq>("open a completion queue", open);
}

std::vector<std::byte> Endpoint::name() const {
  std::vector<std::byte> name(FI_NAME_MAX);
  size_t bytes = name.size();
  succeed(fi_getname(&endpoint_->fid, name.data(), &bytes), "give its address");
  name.resize(bytes);
  return name;
}

bool Endpoint::has_atomics() const noexcept {
  size_t count = 0;
  return modes_.atomics && fi_fetch_atomicvalid(get(), FI_UINT64, FI_SUM, &count) == 0 &&
         fi_compare_atomicvalid(get(), FI_UINT64, FI_CSWAP, &count) == 0;
}

bool Endpoint::try_wait() {
  if (!wait_descriptor_) return true;
  fid* waited = &queue_->fid;
  const int status = fi_trywait(&fabric_, &waited, 1);
  if (status != -FI_EAGAIN && status != -FI_EINTR) succeed(status, "wait for traffic");
  return status == 0;
}

fi_addr_t Endpoint::add_peer(std::span<const std::byte> name, int pe) {
  fi_addr_t peer = FI_ADDR_NOTAVAIL;
  const int added = fi_av_insert(peers_.get(), name.data(), 1, &peer, 0, nullptr);
  succeed(added == 0 ? -FI_EINVAL : added, fmt::format("use the address of PE {}", pe));
  return peer;
}

Handle<fid_mr> Endpoint::register_memory(std::span<const std::byte> memory,
                                         net::MemoryAccess access) {
  const std::string action = fmt::format("register {} bytes (check `ulimit -l`)", memory.size());
  auto region = opened<fid_mr>(action, [&](auto made) {
    int status = 0;
    // A provider that makes its own keys ignores ours. Once they wrap around, some are in use.
    do {
      status = fi_mr_reg(domain_.get(), memory.data(), memory.size(), flags_for(access, modes_), 0,
                         next_key_++, 0, made, nullptr);
    } while (status == -FI_ENOKEY && (info_.domain_attr->mr_mode & FI_MR_PROV_KEY) == 0);
    return status;
  });
  if (modes_.binds_regions) {
    succeed(fi_mr_bind(region.get(), &endpoint_->fid, 0), action);
    succeed(fi_mr_enable(region.get()), action);
  }
  return region;
}

}  // namespace pgas::ofi
