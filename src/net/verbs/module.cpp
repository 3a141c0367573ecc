// The entry to the verbs backend.
#include "net/adapter.hpp"
#include "net/verbs/network.hpp"

namespace pgas::verbs {
namespace {

class VerbsAdapter final : public Adapter {
 public:
  VerbsAdapter(const Settings& settings, int pe)
      : device_(settings, pe), receives_(settings.verbs_receives) {}

  NetworkAddress address() const override {
    const std::span bytes = bytes_of(device_.listening());
    return {bytes.begin(), bytes.end()};
  }

  AtomicReach atomic_reach() const override {
    const ibv_atomic_cap reach = device_.limits().atomic_cap;
    if (reach == IBV_ATOMIC_NONE) return AtomicReach::kNothing;
    return reach == IBV_ATOMIC_GLOB ? AtomicReach::kCpus : AtomicReach::kAdapter;
  }

  std::string describe() const override { return "verbs on " + device_.name(); }

  std::unique_ptr<Network> start(NetworkHost host) override {
    return std::make_unique<VerbsNetwork>(std::move(host), device_, receives_);
  }

 private:
  Device device_;
  size_t receives_;
};

}  // namespace

extern "C" [[gnu::visibility("default")]] Adapter* pgas_open_adapter(const Settings& settings,
                                                                     int pe) {
  return new VerbsAdapter(settings, pe);
}
static_assert(std::is_same_v<decltype(pgas_open_adapter), OpenAdapter>);

}  // namespace pgas::verbs
