// The entry to the verbs module.
#include <deque>

#include "bootstrap/allreduce.hpp"
#include "net/verbs/discovery.hpp"
#include "net/verbs/driver.hpp"
#include "net/verbs/fabric.hpp"
#include "net/verbs/fork.hpp"

namespace pgas::verbs {
namespace {

FabricChooser chooser_for(const Settings& settings, int pe) {
  const bool is_free =
      settings.transport == TransportChoice::kAuto && settings.verbs_device == "auto";
  return {find_ports(settings),
          {.pe = pe,
           .is_list = settings.verbs_device.find(',') != std::string::npos,
           .may_yield = is_free && PGAS_HAS_UCX != 0}};
}

class VerbsAdapter final : public net::Adapter {
 public:
  // It opens the port that it would take alone. So if this PE may pin nothing, for example, the job
  // hears of that while it can still take another transport.
  VerbsAdapter(const Settings& settings, int pe)
      : settings_(settings), chooser_(chooser_for(settings, pe)) {
    prepare_for_forks(pe, settings.map_globals);
    device_.emplace(chooser_.choose(chooser_.offer(), 0).port, settings.verbs_relaxed_ordering, 0);
  }

  std::optional<std::string> agree_on_fabric(Bootstrap& bootstrap) override {
    const FabricOffer all = bootstrap_allreduce(bootstrap, chooser_.offer(), Key::kVerbsFabric);
    if (auto objection = chooser_.objection(all)) return objection;
    const std::vector<int> host = bootstrap.host_pes();
    const auto rank = static_cast<int>(std::ranges::find(host, bootstrap.pe()) - host.begin());
    const FabricChooser::Choice choice = chooser_.choose(all, rank);
    for (const std::string& warning : choice.warnings) report(bootstrap.pe(), warning);
    device_.emplace(choice.port, settings_.verbs_relaxed_ordering, rank);
    return std::nullopt;
  }

  net::AtomicScope atomic_scope() const override {
    const ibv_atomic_cap scope = device_->limits().atomic_cap;
    if (scope == IBV_ATOMIC_NONE) return net::AtomicScope::kNoAtomics;
    return scope == IBV_ATOMIC_GLOB ? net::AtomicScope::kCpus : net::AtomicScope::kAdapter;
  }

  void listen(Bootstrap& /*bootstrap*/, int workers) override {
    while (std::ssize(listeners_) < workers) listeners_.emplace_back(*device_);
  }

  net::Address address() const override {
    net::Address all;
    for (const Listener& listener : listeners_) {
      std::ranges::copy(bytes_of(listener.address()), std::back_inserter(all));
    }
    return all;
  }

  net::Capabilities capabilities() const override {
    return {.rdma = true,
            .ordered_writes = device_->keeps_order(),
            .portable_keys = true,
            .selective_events = true,
            .max_payload = kReceiveBytes - sizeof(net::Header),
            .max_connections = static_cast<size_t>(device_->limits().max_qp)};
  }

  std::string describe() const override { return "verbs on " + device_->describe(); }

  net::MemoryRegion register_memory(std::span<const std::byte> memory,
                                    net::MemoryAccess access) override {
    const std::shared_ptr<ibv_mr> registration = device_->register_memory(memory, access);
    const std::span key = bytes_of(registration->rkey);
    return {registration->lkey, registration->rkey, {key.begin(), key.end()}, registration};
  }

  std::unique_ptr<net::Driver> start(int worker, const net::DriverConfig& job,
                                     net::DriverEvents& events) override {
    return std::make_unique<VerbsDriver>(*device_, listeners_[static_cast<size_t>(worker)],
                                         drivers_, settings_, job, events);
  }

 private:
  Settings settings_;
  FabricChooser chooser_;
  std::optional<Device> device_;
  std::deque<Listener> listeners_;
  std::vector<VerbsDriver*> drivers_;
};

}  // namespace

extern "C" [[gnu::visibility("default")]] net::Adapter* pgas_open_adapter(const Settings& settings,
                                                                          int pe) {
  return new VerbsAdapter(settings, pe);
}
static_assert(std::is_same_v<decltype(pgas_open_adapter), net::OpenAdapter>);

}  // namespace pgas::verbs
