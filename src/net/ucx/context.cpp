#include "net/ucx/context.hpp"

#include <algorithm>
#include <cstdio>
#include <sstream>

#include "core/config/ucx_defaults.hpp"
#include "core/config/variable.hpp"
#include "core/error.hpp"
#include "core/os/foreign_threads.hpp"

namespace pgas::ucx {

void succeed(ucs_status_t status, std::string_view action) {
  if (status != UCS_OK) throw Error("UCX cannot {}: {}", action, ucs_status_string(status));
}

// UCP tells what it has found only in print, with a line that ends in "transport/device" for each.
Resources::Resources(ucp_context_h context) {
  char* text = nullptr;
  size_t length = 0;
  FILE* stream = open_memstream(&text, &length);
  if (stream == nullptr) throw_errno("list UCX's devices");
  ucp_context_print_info(context, stream);
  std::fclose(stream);
  const std::unique_ptr<char, Destroyer<free>> owner(text);

  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (word.find('/') != std::string::npos && !word.starts_with("self/")) names_.push_back(word);
  }
}

bool Resources::has_transport(std::string_view prefix) const {
  return std::ranges::any_of(names_, [&](const std::string& it) { return it.starts_with(prefix); });
}

std::vector<std::string> Resources::fabric_ports() const {
  std::vector<std::string> ports;
  for (const std::string& name : names_) {
    const std::string device = name.substr(name.find('/') + 1);
    const bool is_port = !name.starts_with("tcp/") && device.find(':') != std::string::npos;
    if (is_port && std::ranges::count(ports, device) == 0) ports.push_back(device);
  }
  return ports;
}

Context::Context(const Config& config) {
  std::vector<std::string> defaults{
      "UCX_TLS=^sm",  // Neighbours never come this way.
      // UCX's own probes are data, and TCP probes no connection that has unacknowledged data.
      "UCX_KEEPALIVE_INTERVAL=inf",
      // A cache would keep a buffer open to peers after the program has unregistered it.
      "UCX_RCACHE_ENABLE=n",
  };
  // To send a buffer in place UCX registers it for writing, which a constant does not allow.
  if (config.with_rma) defaults.emplace_back("UCX_ZCOPY_THRESH=64k");
  // From 1.16 on, the default protocols have no atomics for endpoints that report errors.
  if (config.with_atomics) defaults.emplace_back("UCX_PROTO_ENABLE=n");
  defaults.insert(defaults.end(), config.defaults.begin(), config.defaults.end());
  const ScopedVariables tuning(UcxChoices().unless_chosen(defaults));
  const ForeignThreadScope for_its_threads("libucs");

  ucp_params_t wanted{};
  wanted.field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_ESTIMATED_NUM_EPS |
                      UCP_PARAM_FIELD_ESTIMATED_NUM_PPN | UCP_PARAM_FIELD_MT_WORKERS_SHARED;
  wanted.mt_workers_shared = 1;  // Memory is registered while other threads use the workers.
  wanted.features = UCP_FEATURE_AM | UCP_FEATURE_WAKEUP | (config.with_rma ? UCP_FEATURE_RMA : 0) |
                    (config.with_atomics ? UCP_FEATURE_AMO64 : 0);
  wanted.estimated_num_eps = static_cast<size_t>(config.n_pes);
  wanted.estimated_num_ppn = static_cast<size_t>(config.host_pes);
  ucp_context_h context = nullptr;
  succeed(ucp_init(&wanted, nullptr, &context),
          "start (check UCX_TLS and UCX_NET_DEVICES against `ucx_info -d`)");
  context_.reset(context);
  resources_ = Resources(context);
}

}  // namespace pgas::ucx
