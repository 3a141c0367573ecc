#include "net/ucx/worker.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include "core/config/ucx_defaults.hpp"
#include "core/config/variable.hpp"
#include "core/error.hpp"
#include "core/os/foreign_threads.hpp"
#include "core/os/imports.hpp"
#include "net/ucx/sockets.hpp"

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

}  // namespace

Worker::Worker(const Reach& reach) : context_(reach.context), filter_(reach.hosts) {
  const Resources& resources = context_.resources();
  if (resources.names().empty()) {
    throw Error("UCX found no network; check UCX_TLS and UCX_NET_DEVICES against `ucx_info -d`");
  }
  preamble_.has_rdma = reach.context.with_rma && resources.has_rdma();
  preamble_.has_fabric = !resources.fabric_ports().empty();
  checked(getentropy(&preamble_.secret, sizeof preamble_.secret), "draw a secret");

  redirect_import("libuct", "fopen", reinterpret_cast<void*>(open_from_any_thread));
  const ScopedVariables tuning(UcxChoices().unless_chosen(defaults_for(resources)));
  const ForeignThreadScope for_its_threads;
  ucp_worker_params_t parameters{};
  parameters.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE;
  parameters.thread_mode = UCS_THREAD_MODE_SERIALIZED;
  const std::vector<Socket> earlier = tcp_sockets();
  ucp_worker_h worker = nullptr;
  succeed(ucp_worker_create(context_.get(), &parameters, &worker), "create a worker");
  worker_.reset(worker);

  std::ranges::copy(bytes_of(preamble_), std::back_inserter(address_));
  ucp_address_t* address = nullptr;
  size_t bytes = 0;
  succeed(ucp_worker_get_address(worker, &address, &bytes), "give its address");
  std::ranges::copy(as_span(address, bytes), std::back_inserter(address_));
  ucp_worker_release_address(worker, address);

  const std::vector<int> sockets = sockets_of_worker(address_, earlier);
  // The sockets that a listener accepts inherit this.
  for (const int socket : sockets) keep_alive(socket, kIdleSeconds, kProbes);
  filter_.narrow_to(sockets);
  settle_the_loader();
}

std::string Worker::describe() const {
  return fmt::format("UCX {} on {}", ucp_get_version_string(),
                     fmt::join(context_.resources().names(), " "));
}

OwnWindow Worker::open_window(Location start, std::span<std::byte> memory) const {
  ucp_mem_map_params_t parameters{};
  parameters.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH;
  parameters.address = memory.data();
  parameters.length = memory.size();
  ucp_mem_h registration = nullptr;
  const std::string action = fmt::format("register {} bytes (check `ulimit -l`)", memory.size());
  succeed(ucp_mem_map(context_.get(), &parameters, &registration), action);
  OwnWindow window{net::Extent::of(start, memory), {registration, {context_.get()}}, {}};

  void* key = nullptr;
  size_t bytes = 0;
  succeed(ucp_rkey_pack(context_.get(), registration, &key, &bytes), action);
  const std::unique_ptr<void, Destroyer<ucp_rkey_buffer_release>> owner(key);
  std::ranges::copy(as_span(key, bytes), std::back_inserter(window.packed_key));
  return window;
}

}  // namespace pgas::ucx
