#include "net/ucx/worker.hpp"

#include <unistd.h>

#include <array>
#include <cstdio>
#include <sstream>

#include "core/error.hpp"
#include "core/thread.hpp"
#include "core/variable.hpp"
#include "net/ucx/keepalive.hpp"

namespace pgas::ucx {
namespace {

std::span<const std::byte> as_span(const void* start, size_t bytes) {
  return {static_cast<const std::byte*>(start), bytes};
}

}  // namespace

void succeed(ucs_status_t status, std::string_view action) {
  if (status != UCS_OK) throw Error("UCX cannot {}: {}", action, ucs_status_string(status));
}

Worker::Worker() {
  const std::array tuning{
      // Neighbours never come this way.
      by_default("UCX_TLS", "^sm"),
      // A host that is silent must not hold up the thread that connects, nor for long anyone else.
      by_default("UCX_TCP_CONN_NB", "y"),
      by_default("UCX_TCP_SYN_CNT", "3"),
      by_default("UCX_TCP_TX_MAX_BUFS", "-1"),  // The default, which the last overwrites in 1.13.
      by_default("UCX_TCP_MAX_CONN_RETRIES", "3"),
      by_default("UCX_TCP_KEEPIDLE", fmt::format("{}s", kIdleSeconds).c_str()),
      by_default("UCX_TCP_KEEPINTVL", fmt::format("{}s", kSecondsBetweenProbes).c_str()),
      by_default("UCX_TCP_KEEPCNT", std::to_string(kProbes).c_str()),
      // UCX's own probes are data, and TCP probes no connection that has unacknowledged data.
      by_default("UCX_KEEPALIVE_INTERVAL", "inf"),
      // To send a buffer in place UCX registers it for writing, which a constant does not allow.
      by_default("UCX_ZCOPY_THRESH", access("/dev/infiniband", F_OK) == 0 ? "64k" : "auto"),
  };
  const SignalBlock for_its_threads;

  ucp_params_t wanted{};
  wanted.field_mask = UCP_PARAM_FIELD_FEATURES;
  wanted.features = UCP_FEATURE_AM | UCP_FEATURE_RMA | UCP_FEATURE_WAKEUP;
  ucp_context_h context = nullptr;
  succeed(ucp_init(&wanted, nullptr, &context),
          "start (check UCX_TLS and UCX_NET_DEVICES against `ucx_info -d`)");
  context_.reset(context);
  survey_devices();

  ucp_worker_params_t parameters{};
  parameters.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE;
  parameters.thread_mode = UCS_THREAD_MODE_SERIALIZED;
  const std::set<int> others = tcp_listeners();
  ucp_worker_h worker = nullptr;
  succeed(ucp_worker_create(context, &parameters, &worker), "create a worker");
  worker_.reset(worker);
  for (const int listener : tcp_listeners()) {
    if (!others.contains(listener)) keep_alive(listener);
  }

  checked(getentropy(&secret_, sizeof secret_), "draw a secret");
  std::ranges::copy(bytes_of(secret_), std::back_inserter(address_));
  ucp_address_t* address = nullptr;
  size_t bytes = 0;
  succeed(ucp_worker_get_address(worker, &address, &bytes), "give its address");
  std::ranges::copy(as_span(address, bytes), std::back_inserter(address_));
  ucp_worker_release_address(worker, address);
}

// UCP tells what it has found only in print, with a line that ends in "transport/device" for each.
void Worker::survey_devices() {
  char* text = nullptr;
  size_t length = 0;
  FILE* stream = open_memstream(&text, &length);
  if (stream == nullptr) throw_errno("list UCX's devices");
  ucp_context_print_info(context_.get(), stream);
  std::fclose(stream);
  const std::unique_ptr<char, Destroyer<free>> owner(text);

  std::string devices;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (word.find('/') == std::string::npos || word.starts_with("self/")) continue;
    devices += ' ' + word;
    has_rdma_ |= word.starts_with("rc_") || word.starts_with("dc_");
  }
  if (devices.empty()) {
    throw Error("UCX found no network; check UCX_TLS and UCX_NET_DEVICES against `ucx_info -d`");
  }
  description_ = fmt::format("UCX {} on{}", ucp_get_version_string(), devices);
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
