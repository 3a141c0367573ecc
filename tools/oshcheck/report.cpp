#include "oshcheck/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "oshcheck/host_list.hpp"

namespace pgas::oshcheck {
namespace {

constexpr size_t kMostListed = 6;

// Each switch on the way adds to a latency, so healthy ones differ more than bandwidths do.
constexpr double kLatencyAllowance = 2;

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string row(std::string_view label, std::string_view value) {
  return fmt::format("  {:<23}{}\n", label, value);
}

std::string first_few(const std::vector<std::string>& items) {
  const std::span shown = std::span(items).first(std::min(items.size(), kMostListed));
  const size_t rest = items.size() - shown.size();
  return fmt::format("{}{}", fmt::join(shown, "; "),
                     rest == 0 ? "" : fmt::format("; and {} more", rest));
}

// Groups the nodes that have equal keys. The largest group comes first, and then the earliest.
std::vector<std::vector<size_t>> groups_of(size_t nodes, const auto& key_of) {
  std::map<std::string, size_t> numbers;
  std::vector<std::vector<size_t>> groups;
  for (size_t node = 0; node < nodes; ++node) {
    const auto [entry, added] = numbers.try_emplace(key_of(node), groups.size());
    if (added) groups.emplace_back();
    groups[entry->second].push_back(node);
  }
  std::ranges::sort(groups, {}, [](const auto& it) { return std::pair(-std::ssize(it), it[0]); });
  return groups;
}

std::string time_text(double seconds) { return fmt::format("{:.2f} us", seconds * 1e6); }
std::string rate_text(double bytes_per_second) {
  return fmt::format("{:.1f} MB/s", bytes_per_second / 1e6);
}

}  // namespace

// A host that is split into nodes has its name more than once.
Report::Report(std::vector<Node> nodes) : nodes_(std::move(nodes)), names_(nodes_.size()) {
  for (const Nodes& host : groups_of(nodes_.size(), [&](size_t it) { return nodes_[it].host; })) {
    for (const size_t number : host) {
      const Node& node = nodes_[number];
      names_[number] =
          host.size() == 1 ? node.host : fmt::format("{}/pe{}", node.host, node.first_pe);
    }
  }
}

std::string Report::names_of(const Nodes& nodes) const {
  std::vector<std::string> names(nodes.size());
  std::ranges::transform(nodes, names.begin(), [&](size_t node) { return names_[node]; });
  return host_list(names);
}

std::string Report::heading_of(const Nodes& group) const {
  const auto pes_of = [&](size_t node) { return static_cast<size_t>(nodes_[node].pes); };
  const auto [least, most] = std::ranges::minmax(group, {}, pes_of);
  return fmt::format("{} ({} of {}{})", names_of(group), counted(group.size(), "node"),
                     pes_of(least) == pes_of(most) ? "" : fmt::format("{} to ", pes_of(least)),
                     counted(pes_of(most), "PE"));
}

std::string Report::describe_nodes(std::span<const Fact> facts,
                                   std::span<const Shortage> shortages) {
  const std::vector<Nodes> groups = groups_of(nodes_.size(), [&](size_t node) {
    std::string all;
    for (const Fact& fact : facts) all += row(fact.label, fact.values[node]);
    return all;
  });
  std::string text;
  for (const Nodes& group : std::span(groups).first(std::min(groups.size(), kMostListed))) {
    const bool is_first = text.empty();
    text += heading_of(group) + (is_first ? ":\n" : " is like the first group, but for:\n");
    for (const Fact& fact : facts) {
      const std::string& value = fact.values[group[0]];
      if (is_first || value != fact.values[groups[0][0]]) text += row(fact.label, value);
    }
  }
  if (groups.size() > kMostListed) {
    text += fmt::format("Not shown: {}.\n", counted(groups.size() - kMostListed, "more group"));
  }

  for (const Fact& fact : facts) note_differences(fact);
  for (const Shortage& shortage : shortages) {
    Nodes nodes;
    for (size_t node = 0; node < nodes_.size(); ++node) {
      if (shortage.is_short[node] != 0) nodes.push_back(node);
    }
    if (nodes.empty()) continue;
    add_problem(fmt::format("On {}, {}.", names_of(nodes), shortage.problem), shortage.remedy);
  }
  return text;
}

void Report::note_differences(const Fact& fact) {
  const std::vector<Nodes> groups =
      groups_of(nodes_.size(), [&](size_t it) { return fact.values[it]; });
  std::vector<std::string> others;
  for (const Nodes& group : std::span(groups).subspan(1)) {
    others.push_back(fmt::format("{} on {}", fact.values[group[0]], names_of(group)));
  }
  if (others.empty()) return;
  add_problem(
      fmt::format("Nodes differ in \"{}\". It is {} on {}, but {}.", fact.label,
                  fact.values[groups[0][0]], counted(groups[0].size(), "node"), first_few(others)),
      fact.remedy);
}

std::string Report::judge_check(std::string_view name, std::span<const Tally> tallies,
                                Remedies remedies) {
  const auto note = [&](uint64_t Tally::*faults, const char* what, std::string_view remedy) {
    std::vector<std::string> links;
    for (size_t node = 0; const Tally& tally : tallies) {
      const std::string& target = names_[node++];
      if (tally.*faults == 0) continue;
      links.push_back(fmt::format("{} of {} from {} to {}", tally.*faults, tally.tried,
                                  names_[static_cast<size_t>(tally.from_node)], target));
    }
    if (links.empty()) return;
    add_problem(fmt::format("In the check of {}, {}: {}.", name, what, first_few(links)), remedy);
  };
  note(&Tally::late, "data arrived after what announced it", remedies.late);
  note(&Tally::wrong, "results were wrong", remedies.wrong);
  const Tally all = std::accumulate(tallies.begin(), tallies.end(), Tally());
  return row(name, all.late + all.wrong == 0
                       ? fmt::format("ok in {}", counted(all.tried, "trial"))
                       : fmt::format("FAILED in {} of {}", all.late + all.wrong,
                                     counted(all.tried, "trial")));
}

std::string Report::judge_speed(std::span<const Speed> speeds, double slow_factor) {
  // Links are compared with the better quartile, as one slow node of three slows most links.
  const auto judge = [&](const char* label, double Speed::*figure, auto is_better, double factor,
                         auto text_of) {
    std::vector<double> sorted(speeds.size());
    std::ranges::transform(speeds, sorted.begin(), figure);
    std::ranges::sort(sorted, is_better);
    const double usual = sorted[sorted.size() / 4];
    std::vector<bool> is_slow;
    for (const Speed& speed : speeds) is_slow.push_back(is_better(usual * factor, speed.*figure));
    note_slowness(is_slow, fmt::format("the {} is as bad as {}, where {} is usual", label,
                                       text_of(sorted.back()), text_of(usual)));
    return row(label, fmt::format("best {}, median {}, worst {}", text_of(sorted.front()),
                                  text_of(sorted[sorted.size() / 2]), text_of(sorted.back())));
  };
  const std::string latency = judge("latency", &Speed::round_trip_seconds, std::less(),
                                    kLatencyAllowance * slow_factor, time_text);
  return latency +
         judge("bandwidth", &Speed::bytes_per_second, std::greater(), 1 / slow_factor, rate_text);
}

// Link N leads from node N to the next. A node is to blame if both of its links are slow.
void Report::note_slowness(const std::vector<bool>& is_slow, const std::string& how) {
  const size_t size = is_slow.size();
  const auto is_to_blame = [&](size_t node) {
    return is_slow[node % size] && is_slow[(node + size - 1) % size];
  };
  Nodes nodes;
  std::vector<std::string> links;
  for (size_t node = 0; node < size; ++node) {
    if (is_to_blame(node)) {
      nodes.push_back(node);
    } else if (is_slow[node] && !is_to_blame(node + 1)) {
      links.push_back(
          fmt::format("the link from {} to {}", names_[node], names_[(node + 1) % size]));
    }
  }
  if (!nodes.empty()) links.insert(links.begin(), names_of(nodes));
  if (links.empty()) return;
  add_problem(
      fmt::format("Slow: {}. There {}.", first_few(links), how),
      "Stop other work on those hosts. Compare the rate and the error counters of their ports "
      "(`ibstat` and `perfquery`, or `ethtool`) and the width of their PCIe links (`lspci -vv`) "
      "with "
      "those of a good host. For a link alone, check the switches on its way too.");
}

void Report::add_problem(std::string_view problem, std::string_view remedy) {
  problems_.push_back(fmt::format("- {}\n  Remedy: {}\n", problem, remedy));
}

std::string Report::conclusion() const {
  if (problems_.empty()) return "No problems found.\n";
  return fmt::format("{} found:\n{}", counted(problems_.size(), "problem"),
                     fmt::join(problems_, ""));
}

}  // namespace pgas::oshcheck
