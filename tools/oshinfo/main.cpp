// oshinfo: what this installation is, and what it makes of this host.
#include <unistd.h>

#include <cstdlib>
#include <string_view>

#include "core/bytes.hpp"
#include "core/config/settings.hpp"
#include "core/counters.hpp"
#include "core/error.hpp"
#include "core/os/limits.hpp"
#include "core/os/topology.hpp"
#include "core/version.hpp"

namespace pgas {
namespace {

constexpr std::string_view kUsage = R"(Usage: oshinfo [OPTION]
Shows the version, the transports, this host's topology and the settings.

  --settings-page  print the manual's page on settings
  --version        print only the version
  --help           print this help
)";

const char* if_built(int built, const char* text) { return built != 0 ? text : "not built"; }

void print_all() {
  fmt::print("{}\n\n", version_line());
  fmt::print("Transports:\n  shm: shared memory, between the PEs of one node\n");
  fmt::print("  verbs: {}\n", if_built(PGAS_HAS_VERBS, "InfiniBand and RoCE, between nodes"));
  fmt::print("  ofi: {}\n", if_built(PGAS_HAS_OFI, "Slingshot, EFA and Omni-Path, between nodes"));
  fmt::print("  ucx: {}\n\n", if_built(PGAS_HAS_UCX, "TCP and large fabrics, between nodes"));
  fmt::print("Launchers:\n  oshrun: on one host\n");
  fmt::print("  pmi: srun --mpi=pmi2, and the mpiexec of MPICH and Intel MPI\n");
  fmt::print("  pmix: {}\n\n", if_built(PGAS_HAS_PMIX, "srun --mpi=pmix, prterun and mpirun"));
  fmt::print("Topology:\n  {}\n", Topology().describe());
  if (const auto quota = cpu_quota()) fmt::print("  CPU quota {:g}\n", *quota);
  fmt::print("  memory {} MiB available\n\n", available_memory() / kMiB);
  fmt::print("Settings:\n{}", describe_settings());
  fmt::print("\nCounters, for pgas_counter:\n");
  for (const CounterName& counter : kCounterNames) {
    fmt::print("  {:<21} {}\n", counter.name, counter.help);
  }
  for (const std::string& warning : misspelt_settings(environ)) {
    fmt::print(stderr, "oshinfo: warning: {}\n", warning);
  }
  read_settings();  // Objects to a bad value, as a job would.
}

void run(std::string_view option) {
  if (option.empty()) {
    print_all();
  } else if (option == "--settings-page") {
    fmt::print("{}", settings_page());
  } else if (option == "--version") {
    fmt::print("{}\n", version_line());
  } else if (option == "--help" || option == "-h") {
    fmt::print("{}", kUsage);
  } else {
    throw Error("unknown option {:?}; see oshinfo --help", option);
  }
}

}  // namespace
}  // namespace pgas

int main(int argc, char** argv) {
  try {
    if (argc > 2) throw pgas::Error("takes one option at most; see oshinfo --help");
    pgas::run(argc > 1 ? argv[1] : "");
    pgas::checked(std::fflush(stdout), "write the output");
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "oshinfo: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
