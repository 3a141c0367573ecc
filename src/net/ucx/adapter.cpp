// The entry to the UCX module.
#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <optional>

#include "core/config/ucx_defaults.hpp"
#include "core/config/variable.hpp"
#include "core/error.hpp"
#include "core/os/foreign_threads.hpp"
#include "core/os/imports.hpp"
#include "net/tcp/accept_filter.hpp"
#include "net/tcp/sockets.hpp"
#include "net/ucx/driver.hpp"
#include "net/ucx/reach.hpp"

namespace pgas::ucx {
namespace {

std::span<const std::byte> as_span(const void* start, size_t bytes) {
  return {static_cast<const std::byte*>(start), bytes};
}

// Only for the transports in use, as UCX warns of each variable that it has not read.
std::vector<std::string> defaults_for(const Resources& resources) {
  std::vector<std::string> defaults;
  if (resources.has_transport("tcp/")) {
    // A silent host must not hold up the thread that connects, nor for long anyone else.
    defaults = {"UCX_TCP_CONN_NB=y",          "UCX_TCP_SYN_CNT=3",
                "UCX_TCP_MAX_CONN_RETRIES=3", fmt::format("UCX_TCP_KEEPIDLE={}s", kIdleSeconds),
                "UCX_TCP_KEEPINTVL=1s",       fmt::format("UCX_TCP_KEEPCNT={}", kProbes)};
    // This is the default, which UCX_TCP_SYN_CNT overwrites in 1.13.
    defaults.emplace_back("UCX_TCP_TX_MAX_BUFS=-1");
  }
  // Datagrams then only set up connections, and a peer that is stopped does not answer them.
  if (resources.has_transport("ud_") && resources.has_rdma()) {
    defaults.emplace_back("UCX_UD_TIMEOUT=15m");
  }
  return defaults;
}

// UCX reads the routes for each TCP connection, and /proc/net goes with the main thread.
FILE* open_from_any_thread(const char* path, const char* mode) noexcept {
  const bool routes = std::string_view(path) == "/proc/net/route";
  return std::fopen(routes ? "/proc/thread-self/net/route" : path, mode);
}

// As UCX loads its modules, the C library puts off freeing some lists until it next unloads a
// library, and Valgrind would report them as lost. This one is an empty stub.
void settle_the_loader() noexcept {
  const std::unique_ptr<void, Destroyer<dlclose>> stub(dlopen("libanl.so.1", RTLD_LAZY));
}

constinit std::atomic<void (*)() noexcept> before_unload = nullptr;

// A process may exit with its job still running. UCX's own destructors come after this one, but the
// library's, which finishes the job, may come later too.
[[gnu::destructor]] void on_module_exit() noexcept {
  if (const auto call = before_unload.load()) call();
}

// This PE's one UCP context, and its workers.
class UcxAdapter final : public net::Adapter {
 public:
  explicit UcxAdapter(const Settings& settings) noexcept
      : with_atomics_(settings.atomics == AtomicsChoice::kNic) {}

  // UCX does not say whether a device or the CPU performs its atomics, so we assume a device.
  net::AtomicScope atomic_scope() const override {
    return with_atomics_ ? net::AtomicScope::kAdapter : net::AtomicScope::kNoAtomics;
  }

  void listen(Bootstrap& bootstrap, int workers) override;
  net::Address address() const override { return address_; }

  // Without RDMA, UCX would only imitate puts and gets with messages, and ours are cheaper. So then
  // memory is registered only for atomics, and no connection has RDMA.
  net::Capabilities capabilities() const override {
    return {.rdma = preamble_.has_rdma || with_atomics_,
            .takes_unregistered = true,
            .needs_polling = true,
            .max_payload = kMaxPayload};
  }

  std::string describe() const override {
    return fmt::format("UCX {} on {}", ucp_get_version_string(),
                       fmt::join(context_->resources().names(), " "));
  }

  net::MemoryRegion register_memory(std::span<const std::byte> memory,
                                    net::MemoryAccess access) override;

  std::unique_ptr<net::Driver> start(int worker, const net::DriverConfig& job,
                                     net::DriverEvents& events) override {
    before_unload = job.before_unload;
    return std::make_unique<UcxDriver>(workers_[static_cast<size_t>(worker)].get(), worker,
                                       preamble_, events);
  }

 private:
  void add_worker();

  bool with_atomics_;
  std::optional<Context> context_;
  std::optional<AcceptFilter> filter_;
  std::vector<std::unique_ptr<ucp_worker, Destroyer<ucp_worker_destroy>>> workers_;
  Preamble preamble_{};
  net::Address address_;
};

void UcxAdapter::listen(Bootstrap& bootstrap, int workers) {
  const Reach reach = Reach::agree(bootstrap, with_atomics_);
  const Resources& resources = context_.emplace(reach.context).resources();
  filter_.emplace(reach.hosts, "libucs");
  if (resources.names().empty()) {
    throw Error("UCX found no network; check UCX_TLS and UCX_NET_DEVICES against `ucx_info -d`");
  }
  preamble_.has_rdma = reach.context.with_rma && resources.has_rdma();
  preamble_.host = std::hash<std::string>()(bootstrap.host_of(bootstrap.pe()));
  preamble_.has_fabric = !resources.fabric_ports().empty();
  checked(getentropy(&preamble_.secret, sizeof preamble_.secret), "draw a secret");
  std::ranges::copy(bytes_of(preamble_), std::back_inserter(address_));

  redirect_import("libuct", "fopen", reinterpret_cast<void*>(open_from_any_thread));
  const ScopedVariables tuning(UcxChoices().unless_chosen(defaults_for(resources)));
  const ForeignThreadScope for_its_threads;
  const std::vector<Socket> earlier = tcp_sockets();
  while (std::ssize(workers_) < workers) add_worker();

  const std::vector<int> sockets = sockets_of_worker(address_, earlier);
  // The sockets that a listener accepts inherit this.
  for (const int socket : sockets) keep_alive(socket, kIdleSeconds, kProbes);
  filter_->narrow_to(sockets);
  settle_the_loader();
}

void UcxAdapter::add_worker() {
  ucp_worker_params_t parameters{};
  parameters.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE;
  parameters.thread_mode = UCS_THREAD_MODE_SERIALIZED;
  ucp_worker_h worker = nullptr;
  succeed(ucp_worker_create(context_->get(), &parameters, &worker), "create a worker");
  workers_.emplace_back(worker);

  ucp_address_t* address = nullptr;
  size_t bytes = 0;
  succeed(ucp_worker_get_address(worker, &address, &bytes), "give its address");
  std::ranges::copy(bytes_of(bytes), std::back_inserter(address_));
  std::ranges::copy(as_span(address, bytes), std::back_inserter(address_));
  ucp_worker_release_address(worker, address);
}

net::MemoryRegion UcxAdapter::register_memory(std::span<const std::byte> memory,
                                              net::MemoryAccess access) {
  ucp_context_h context = context_->get();
  ucp_mem_map_params_t parameters{};
  parameters.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH;
  parameters.address = const_cast<std::byte*>(memory.data());
  parameters.length = memory.size();
  ucp_mem_h registration = nullptr;
  const std::string action = fmt::format("register {} bytes (check `ulimit -l`)", memory.size());
  succeed(ucp_mem_map(context, &parameters, &registration), action);
  net::MemoryRegion region{
      .local_key = reinterpret_cast<uintptr_t>(registration),
      .handle = {registration, [context](ucp_mem_h it) { ucp_mem_unmap(context, it); }}};
  if (access != net::MemoryAccess::kAll) return region;

  void* key = nullptr;
  size_t bytes = 0;
  succeed(ucp_rkey_pack(context, registration, &key, &bytes), action);
  const std::unique_ptr<void, Destroyer<ucp_rkey_buffer_release>> owner(key);
  std::ranges::copy(as_span(key, bytes), std::back_inserter(region.packed_key));
  return region;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] net::Adapter* pgas_open_adapter(const Settings& settings,
                                                                          int /*pe*/) {
  return new UcxAdapter(settings);
}
static_assert(std::is_same_v<decltype(pgas_open_adapter), net::OpenAdapter>);

}  // namespace pgas::ucx
