// The entry to the UCX backend.
#include "net/adapter.hpp"
#include "net/ucx/network.hpp"

namespace pgas::ucx {
namespace {

class UcxAdapter final : public Adapter {
 public:
  void listen(Bootstrap& bootstrap) override { worker_.emplace(Reach::agree(bootstrap)); }
  NetworkAddress address() const override { return worker_->address(); }
  AtomicReach atomic_reach() const override { return AtomicReach::kNothing; }
  std::string describe() const override { return worker_->describe(); }

  std::unique_ptr<Network> start(NetworkHost host) override {
    return std::make_unique<UcxNetwork>(std::move(host), *worker_);
  }

 private:
  std::optional<Worker> worker_;
};

}  // namespace

extern "C" [[gnu::visibility("default")]] Adapter* pgas_open_adapter(const Settings& /*settings*/,
                                                                     int /*pe*/) {
  return new UcxAdapter();
}
static_assert(std::is_same_v<decltype(pgas_open_adapter), OpenAdapter>);

}  // namespace pgas::ucx
