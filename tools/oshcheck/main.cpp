// oshcheck: whether a cluster is fit to run jobs.
#include <shmemx.h>

#include <cmath>
#include <cstdlib>
#include <optional>

#include "core/error.hpp"
#include "core/version.hpp"
#include "oshcheck/options.hpp"
#include "oshcheck/report.hpp"
#include "oshcheck/survey.hpp"
#include "oshcheck/traffic.hpp"

namespace pgas::oshcheck {
namespace {

constexpr int kUsageStatus = 2;

constexpr Report::Remedies kForData{
    .late =
        "If \"writes keep order\" says yes, the fabric does not: set PGAS_VERBS_ORDERED_WRITES=no "
        "for "
        "all jobs, or turn off adaptive routing and PCIe relaxed ordering. Otherwise try another "
        "PGAS_TRANSPORT, and report this output as a bug.",
    .wrong =
        "Keep jobs off those hosts. Look for memory and PCIe errors in the kernel's log (dmesg), "
        "and "
        "update the adapters' firmware. If all links fail, try another PGAS_TRANSPORT."};
constexpr Report::Remedies kForAtomics{
    .late = "",
    .wrong =
        "Set PGAS_ATOMICS=cpu. If the CPUs perform the atomics already, keep jobs off those hosts, "
        "and look for memory errors in the kernel's log (dmesg)."};

// A later step may end the job, and must not take the text with it.
void show(std::string_view text) {
  fmt::print("{}", text);
  checked(std::fflush(stdout), "write the output");
}

std::optional<Report> start_report(const Ring& ring) {
  const std::vector<std::string> hosts = ring.of_each_node(host_name());
  const std::vector<int> sizes = ring.of_each_node(shmem_team_n_pes(SHMEM_TEAM_SHARED));
  const std::vector<Fact> facts = gather_facts(ring);
  const std::vector<Shortage> shortages = gather_shortages(ring);
  if (shmem_my_pe() != 0) return std::nullopt;
  std::vector<Report::Node> nodes;
  for (int node = 0; const std::string& host : hosts) {
    const int first_pe = shmem_team_translate_pe(ring.leaders, node, SHMEM_TEAM_WORLD);
    nodes.push_back({host, first_pe, sizes[static_cast<size_t>(node++)]});
  }
  Report report(std::move(nodes));
  show(report.describe_nodes(facts, shortages));
  return report;
}

// Only PE 0 has a report.
void exercise(const Ring& ring, const Options& options, Watchdog& watchdog,
              std::optional<Report>& report) {
  watchdog.begin_step("the allocation of buffers");
  Traffic traffic(ring, watchdog, options.seconds);
  if (!traffic.has_buffers()) {
    if (!report) return;
    return report->add_problem(
        "The symmetric heap has no room for the checks, which need up to 16 MiB on each PE.",
        "Unset SHMEM_SYMMETRIC_SIZE, and raise the limits on locked memory and address space.");
  }
  const auto judge = [&](const char* name, Report::Remedies remedies, const Tally& own) {
    const std::vector<Tally> tallies = ring.of_each_node(reduced(SHMEM_TEAM_SHARED, own));
    if (report) show(report->judge_check(name, tallies, remedies));
  };
  if (report) show("\nChecks:\n");
  watchdog.begin_step("the check of put, fence and flag");
  judge("put, fence and flag", kForData, traffic.check_order(Traffic::Announcement::kFenceAndFlag));
  watchdog.begin_step("the check of put with signal");
  judge("put with signal", kForData, traffic.check_order(Traffic::Announcement::kSignal));
  watchdog.begin_step("the check of atomics");
  judge("atomics", kForAtomics, traffic.check_atomics());
  watchdog.begin_step("the check of large transfers");
  judge("large transfers", kForData, traffic.check_large_transfers());

  watchdog.begin_step("the measurement of speed");
  const std::vector<Speed> speeds = ring.of_each_node(traffic.measure());
  if (!report) return;
  show(speeds.size() > 1 ? "\nFrom each node to the next:\n" : "\nWithin the node:\n");
  show(report->judge_speed(speeds, options.slow_factor));
}

int run(const Options& options) {
  // The measurement of speed has two parts.
  Watchdog watchdog(std::chrono::seconds(std::lround(options.timeout + 2 * options.seconds)));
  shmem_init();
  watchdog.begin_step("the survey of the hosts");
  const Ring ring = Ring::join();
  std::optional<Report> report = start_report(ring);
  exercise(ring, options, watchdog, report);
  if (report) show(fmt::format("\n{}", report->conclusion()));
  watchdog.begin_step("shmem_finalize");
  shmem_finalize();
  return report && report->has_problems() ? EXIT_FAILURE : EXIT_SUCCESS;
}

// Every PE has the same complaint. None may exit before PE 0 has made it.
int refuse(const Error& error) {
  shmem_init();
  if (shmem_my_pe() == 0) fmt::print(stderr, "oshcheck: {}\n", error.what());
  shmem_finalize();
  return kUsageStatus;
}

int parse_and_run(std::span<char* const> arguments) {
  Options options;
  try {
    options = Options::parse(arguments);
  } catch (const Error& error) {
    return refuse(error);
  }
  if (!options.help && !options.version) return run(options);
  show(options.help ? std::string(kUsage) : fmt::format("{}\n", version_line()));
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace pgas::oshcheck

int main(int argc, char** argv) {
  try {
    return pgas::oshcheck::parse_and_run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "oshcheck: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
