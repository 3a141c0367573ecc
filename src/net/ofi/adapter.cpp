// The entry to the libfabric module.
#include <unistd.h>

#include <atomic>
#include <deque>

#include "bootstrap/allreduce.hpp"
#include "core/os/foreign_threads.hpp"
#include "net/ofi/defaults.hpp"
#include "net/ofi/driver.hpp"
#include "net/ofi/nic.hpp"
#include "net/tcp/interface.hpp"
#include "net/tcp/sockets.hpp"

namespace pgas::ofi {
namespace {

constinit std::atomic<void (*)() noexcept> before_unload = nullptr;

// A process may exit with its job still running. libfabric's own destructor comes after this one,
// but the library's, which finishes the job, may come later too.
[[gnu::destructor]] void on_module_exit() noexcept {
  if (const auto call = before_unload.load()) call();
}

uint64_t draw_secret() {
  uint64_t secret = 0;
  checked(getentropy(&secret, sizeof secret), "draw a secret");
  return secret;
}

// PEs reach each other only if this is equal on them.
std::string fabric_of(const fi_info& info) {
  const Modes modes(info);
  const std::string vni = modes.provider.name == "cxi" ? slingshot_vni() : "";
  const char* addressing = modes.virtual_addresses ? "RMA by address" : "RMA by offset";
  return fmt::format("{} with {}{}", info.fabric_attr->prov_name,
                     modes.rma ? addressing : "messages", vni.empty() ? "" : " on VNI " + vni);
}

struct Agreement {
  struct Offer {
    int pe;
    std::array<char, 92> fabric;
  };

  void add(const Agreement& other) {
    hosts.add(other.hosts.prefixes());
    if (dissent.fabric != first.fabric) return;
    dissent = other.first.fabric != first.fabric ? other.first : other.dissent;
  }

  Offer first;
  Offer dissent;                   // If there is none, it equals the first.
  std::array<uint64_t, 2> job_id;  // That of PE 0 counts.
  AddressSet hosts;
};

class OfiAdapter final : public net::Adapter {
 public:
  explicit OfiAdapter(const Settings& settings) : offers_(discover(settings)) {
    keep_granted_nics(offers_);
  }

  std::optional<std::string> agree_on_fabric(Bootstrap& bootstrap) override;
  void listen(Bootstrap& bootstrap, int workers) override;

  net::AtomicScope atomic_scope() const override {
    return first().has_atomics() ? net::AtomicScope::kAdapter : net::AtomicScope::kNoAtomics;
  }

  net::Address address() const override { return address_; }

  // Even a provider with automatic progress reports completions only to a poll.
  net::Capabilities capabilities() const override {
    const Modes& modes = first().modes();
    return {.rdma = modes.rma,
            .ordered_writes = modes.ordered_writes,
            .takes_unregistered = !modes.registers_buffers,
            .portable_keys = modes.rma && modes.virtual_addresses && endpoints_.size() == 1,
            .needs_polling = true,
            .max_payload = first().max_message() - sizeof(net::Header)};
  }

  std::string describe() const override {
    return fmt::format("libfabric {}.{}'s {} on {}", FI_MAJOR(fi_version()), FI_MINOR(fi_version()),
                       fabric_of(first().info()), first().info().domain_attr->name);
  }

  net::MemoryRegion register_memory(std::span<const std::byte> memory,
                                    net::MemoryAccess access) override;

  std::unique_ptr<net::Driver> start(int worker, const net::DriverConfig& job,
                                     net::DriverEvents& events) override {
    before_unload = job.before_unload;
    return std::make_unique<OfiDriver>(endpoints_[static_cast<size_t>(worker)], worker, guards_,
                                       events);
  }

 private:
  const Endpoint& first() const noexcept { return endpoints_.front(); }
  void publish(const Endpoint& endpoint);

  std::vector<Info> offers_;
  Agreement agreement_{};
  Guards guards_;
  Handle<fid_fabric> fabric_;
  std::deque<Endpoint> endpoints_;
  net::Address address_;
};

std::optional<std::string> OfiAdapter::agree_on_fabric(Bootstrap& bootstrap) {
  Agreement::Offer own{bootstrap.pe(), {}};
  fabric_of(*offers_.front()).copy(own.fabric.data(), own.fabric.size() - 1);
  agreement_ = {own, own, {draw_secret(), draw_secret()}, {}};
  agreement_.hosts.add(addresses_for_tcp(interface_addresses()));
  agreement_ = bootstrap_allreduce(bootstrap, agreement_, Key::kOfiFabric);
  const Agreement::Offer& one = agreement_.first;
  const Agreement::Offer& other = agreement_.dissent;
  if (one.fabric == other.fabric) return std::nullopt;
  return fmt::format(
      "libfabric offers {} to PE {}, but {} to PE {}; give all PEs the same libfabric, FI_PROVIDER "
      "and SLINGSHOT_VNIS",
      one.fabric.data(), one.pe, other.fabric.data(), other.pe);
}

void OfiAdapter::listen(Bootstrap& bootstrap, int workers) {
  fi_info& info = choose_nic(offers_, bootstrap, agreement_.hosts);
  const bool uses_sockets = Modes(info).provider.uses_sockets;
  if (uses_sockets) guards_.filter.emplace(agreement_.hosts, "libfabric");
  guards_.secret = draw_secret();

  // It keeps jobs apart on Omni-Path.
  const auto [high, low] = agreement_.job_id;
  const std::string id = fmt::format("FI_OPX_UUID={:016x}{:016x}", high, low);
  const ScopedVariables tuning(default_variables({id}));
  const ForeignThreadScope for_its_threads("libfabric");
  const std::vector<Socket> earlier = tcp_sockets();
  fabric_ = opened<fid_fabric>(
      "open its fabric", [&](auto made) { return fi_fabric(info.fabric_attr, made, nullptr); });
  while (std::ssize(endpoints_) < workers) {
    publish(endpoints_.emplace_back(*fabric_, info, bootstrap.n_pes()));
  }
  if (uses_sockets) guards_.filter->narrow_to(sockets_of_worker(address_, earlier));
}

void OfiAdapter::publish(const Endpoint& endpoint) {
  WorkerAddress own{guards_.secret, 0, {}};
  std::ranges::copy(endpoint.name(), own.name.begin());
  if (endpoint.modes().has_ip_addresses) {
    const auto host = IpAddress::of(reinterpret_cast<const sockaddr*>(own.name.data()));
    if (!guards_.sentinels) guards_.sentinels.emplace(host.value(), agreement_.hosts);
    own.sentinel_port = guards_.sentinels->port();
  }
  std::ranges::copy(bytes_of(own), std::back_inserter(address_));
}

net::MemoryRegion OfiAdapter::register_memory(std::span<const std::byte> memory,
                                              net::MemoryAccess access) {
  const auto all = std::make_shared<Registrations>();
  net::MemoryRegion region{.local_key = reinterpret_cast<uintptr_t>(all.get()), .handle = all};
  for (Endpoint& endpoint : endpoints_) {
    region.remote_key =
        fi_mr_key(all->emplace_back(endpoint.register_memory(memory, access)).get());
    const PackedKey key{region.remote_key, reinterpret_cast<uintptr_t>(memory.data())};
    std::ranges::copy(bytes_of(key), std::back_inserter(region.packed_key));
  }
  return region;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] net::Adapter* pgas_open_adapter(const Settings& settings,
                                                                          int /*pe*/) {
  const ForeignThreadScope for_its_threads("libfabric");
  return new OfiAdapter(settings);
}
static_assert(std::is_same_v<decltype(pgas_open_adapter), net::OpenAdapter>);

}  // namespace pgas::ofi
