#include "runtime/backend.hpp"

#include <sys/eventfd.h>

#include <array>

#include "core/config/ucx_defaults.hpp"
#include "core/config/variable.hpp"
#include "core/error.hpp"
#include "core/os/file.hpp"
#include "core/os/module.hpp"
#include "core/os/mpi.hpp"

namespace pgas {
namespace {

constexpr size_t kSpareDescriptors = 20;

std::unique_ptr<net::Adapter> open(std::string_view backend, std::string_view packages,
                                   const Settings& settings, int pe) {
  // Short of file descriptors, verbs and UCX would only say that they find no device.
  std::array<File, kSpareDescriptors> spare;
  for (File& file : spare) file = File::adopt(eventfd(0, EFD_CLOEXEC), "start the network");
  spare = {};
  auto* entry = reinterpret_cast<net::OpenAdapter*>(
      load_module(backend, net::kOpenAdapterSymbol,
                  fmt::format("install {}, and build pgas with that", packages)));
  return std::unique_ptr<net::Adapter>(entry(settings, pe));
}

std::unique_ptr<net::Adapter> open_verbs(const Settings& settings, int pe) {
  return open("verbs", "libibverbs-dev and librdmacm-dev", settings, pe);
}

std::unique_ptr<net::Adapter> open_ucx(const Settings& settings, int pe) {
  // UCX reads these as it loads. They stop it from catching signals, logging to stdout, and hooking
  // the program's memory calls. An MPI needs those hooks for its registration cache.
  std::vector<std::string> defaults{"UCX_ERROR_SIGNALS=", "UCX_DEBUG_SIGNO=0",
                                    "UCX_LOG_FILE=stderr"};
  if (!mpi::is_loaded()) defaults.emplace_back("UCX_MEM_EVENTS=no");
  const ScopedVariables restraint(UcxChoices().unless_chosen(defaults));
  return open("ucx", "UCX (libucx-dev)", settings, pe);
}

}  // namespace

Backend::Backend(const Settings& settings, int pe, bool several_nodes) : pe_(pe) {
  if (settings.transport != TransportChoice::kAuto) {
    reason_ = "PGAS_TRANSPORT asks for it";
    adapter_ = (settings.transport == TransportChoice::kUcx ? open_ucx : open_verbs)(settings, pe);
    return;
  }
  if (!several_nodes) return;
  reason_ = "every PE has a usable RDMA port";
  try {
    adapter_ = open_verbs(settings, pe);
  } catch (const std::exception& fault) {
    // Whoever names a port expects that it is used.
    if (settings.verbs_device != "auto") throw;
    verbs_fault_ = fault.what();
  }
}

void Backend::settle(const Settings& settings, Bootstrap& bootstrap,
                     std::optional<int> pe_that_lacks_verbs) {
  if (!pe_that_lacks_verbs) return adapter_->listen(bootstrap, settings.workers);
  reason_ = lacks_verbs() ? verbs_fault_
                          : fmt::format("PE {} has no usable RDMA port", *pe_that_lacks_verbs);
  adapter_.reset();
  try {
    adapter_ = open_ucx(settings, pe_);
    adapter_->listen(bootstrap, settings.workers);
  } catch (const std::exception& fault) {
    throw Error("a job of several nodes needs verbs or UCX. As for verbs, {}. As for UCX, {}",
                reason_, fault.what());
  }
}

std::string Backend::describe() const {
  return fmt::format("{} (as {})", adapter_->describe(), reason_);
}

}  // namespace pgas
