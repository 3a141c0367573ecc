#pragma once

#include <ucp/api/ucp.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/destroyer.hpp"

namespace pgas::ucx {

void succeed(ucs_status_t status, std::string_view action);

// What UCX can send through, such as "tcp/eth0" and "rc_verbs/mlx5_0:1".
class Resources {
 public:
  Resources() = default;
  explicit Resources(ucp_context_h context);

  const std::vector<std::string>& names() const noexcept { return names_; }
  bool has_transport(std::string_view prefix) const;
  bool has_rdma() const { return has_transport("rc_") || has_transport("dc_"); }

  // The ports that are not IP interfaces, such as "mlx5_0:1".
  std::vector<std::string> fabric_ports() const;

 private:
  std::vector<std::string> names_;
};

// A context has no sockets until it has a worker.
class Context {
 public:
  struct Config {
    std::vector<std::string> defaults{};  // "NAME=value", beside those that all contexts get.
    bool with_rma = false;
    bool with_atomics = false;
    int n_pes = 1;
    int host_pes = 1;
  };

  explicit Context(const Config& config);

  ucp_context_h get() const noexcept { return context_.get(); }
  const Resources& resources() const noexcept { return resources_; }

 private:
  std::unique_ptr<ucp_context, Destroyer<ucp_cleanup>> context_;
  Resources resources_;
};

}  // namespace pgas::ucx
