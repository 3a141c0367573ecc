// The entry to the verbs module.
#include <deque>

#include "net/verbs/driver.hpp"

namespace pgas::verbs {
namespace {

class VerbsAdapter final : public net::Adapter {
 public:
  VerbsAdapter(const Settings& settings, int pe)
      : device_(settings, pe), receives_(settings.verbs_receives) {}

  net::AtomicScope atomic_scope() const override {
    const ibv_atomic_cap scope = device_.limits().atomic_cap;
    if (scope == IBV_ATOMIC_NONE) return net::AtomicScope::kNoAtomics;
    return scope == IBV_ATOMIC_GLOB ? net::AtomicScope::kCpus : net::AtomicScope::kAdapter;
  }

  void listen(Bootstrap& /*bootstrap*/, int workers) override {
    while (std::ssize(listeners_) < workers) listeners_.emplace_back(device_);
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
            .ordered_writes = true,
            .portable_keys = true,
            .selective_events = true,
            .max_payload = kReceiveBytes - sizeof(net::Header),
            .max_connections = static_cast<size_t>(device_.limits().max_qp)};
  }

  std::string describe() const override { return "verbs on " + device_.name(); }

  net::MemoryRegion register_memory(std::span<const std::byte> memory,
                                    net::MemoryAccess access) override {
    const std::shared_ptr<ibv_mr> registration = device_.register_memory(memory, flags_for(access));
    const std::span key = bytes_of(registration->rkey);
    return {registration->lkey, registration->rkey, {key.begin(), key.end()}, registration};
  }

  std::unique_ptr<net::Driver> start(int worker, const net::DriverConfig& job,
                                     net::DriverEvents& events) override {
    return std::make_unique<VerbsDriver>(device_, listeners_[static_cast<size_t>(worker)], drivers_,
                                         receives_, job, events);
  }

 private:
  unsigned flags_for(net::MemoryAccess access) const {
    using enum net::MemoryAccess;
    if (access == kLocalRead) return 0;
    if (access == kLocalWrite) return IBV_ACCESS_LOCAL_WRITE;
    if (access == kRemoteRead) return IBV_ACCESS_REMOTE_READ;
    const unsigned all = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ;
    return device_.limits().atomic_cap == IBV_ATOMIC_NONE ? all : all | IBV_ACCESS_REMOTE_ATOMIC;
  }

  Device device_;
  size_t receives_;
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
