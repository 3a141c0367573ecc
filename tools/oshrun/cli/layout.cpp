#include "oshrun/cli/layout.hpp"

#include <algorithm>
#include <climits>
#include <numeric>

#include "bootstrap/local/control_block.hpp"
#include "core/config/values.hpp"
#include "core/error.hpp"
#include "oshrun/cli/hosts.hpp"

namespace pgas::oshrun {
namespace {

constexpr std::string_view kRoundRobin = "cyclic:";

}  // namespace

std::optional<Layout> Layout::parse(std::string_view text) {
  constexpr int kMostHosts = INT_MAX / kMaxHostPes;
  Layout layout;
  layout.round_robin = text.starts_with(kRoundRobin);
  if (layout.round_robin) text.remove_prefix(kRoundRobin.size());
  for (std::string_view run : split(text, ',')) {
    int hosts = 1;
    if (const size_t times = run.find("(x"); times != std::string::npos && run.ends_with(')')) {
      hosts = parse_integer(run.substr(times + 2, run.size() - times - 3)).value_or(0);
      run = run.substr(0, times);
    }
    const int count = parse_integer(run).value_or(0);
    if (count < 1 || hosts < 1 || hosts + std::ssize(layout.counts) > kMostHosts) {
      return std::nullopt;
    }
    layout.counts.insert(layout.counts.end(), static_cast<size_t>(hosts), count);
  }
  return layout;
}

std::string Layout::text() const {
  std::string text;
  for (auto run = counts.begin(); run != counts.end();) {
    const auto end = std::find_if(run, counts.end(), [&](int count) { return count != *run; });
    text += fmt::format("{}{}", text.empty() ? "" : ",", *run);
    if (end - run > 1) text += fmt::format("(x{})", end - run);
    run = end;
  }
  return round_robin ? std::string(kRoundRobin) + text : text;
}

int Layout::n_pes() const noexcept { return std::reduce(counts.begin(), counts.end()); }

Layout::LocalRank Layout::local_rank_of(int pe) const {
  if (pe < 0 || pe >= n_pes()) {
    throw Error("the launcher has started PE {} of a job of {} PEs", pe, n_pes());
  }
  const std::vector<size_t> hosts = hosts_of_pes();
  const size_t host = hosts[static_cast<size_t>(pe)];
  return {static_cast<int>(std::count(hosts.begin(), hosts.begin() + pe, host)), counts[host]};
}

std::vector<size_t> Layout::hosts_of_pes() const {
  std::vector<size_t> hosts;
  std::vector<int> left = counts;
  for (const int all = n_pes(); std::ssize(hosts) < all;) {
    for (size_t host = 0; host < left.size(); ++host) {
      const int taken = round_robin ? std::min(left[host], 1) : left[host];
      hosts.insert(hosts.end(), static_cast<size_t>(taken), host);
      left[host] -= taken;
    }
  }
  return hosts;
}

}  // namespace pgas::oshrun
