#include "oshrun/cli/layout.hpp"

#include <algorithm>
#include <climits>
#include <numeric>

#include "bootstrap/local/control_block.hpp"
#include "core/config/values.hpp"
#include "core/error.hpp"
#include "oshrun/cli/hosts.hpp"

namespace pgas::oshrun {

std::optional<Layout> Layout::parse(std::string_view text) {
  constexpr int kMostHosts = INT_MAX / kMaxHostPes;
  Layout layout;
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
  return text;
}

int Layout::n_pes() const noexcept { return std::reduce(counts.begin(), counts.end()); }

Layout::LocalRank Layout::local_rank_of(int pe) const {
  int index = pe;
  for (const int count : counts) {
    if (index >= 0 && index < count) return {index, count};
    index -= count;
  }
  throw Error("the launcher has started PE {} of a job of {} PEs", pe, n_pes());
}

}  // namespace pgas::oshrun
