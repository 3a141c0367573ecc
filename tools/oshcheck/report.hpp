#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "oshcheck/results.hpp"

namespace pgas::oshcheck {

// Judges the nodes' results. Each call returns the text of a section, and keeps any problems for
// the last. However many nodes there are, a section fits a screen.
class Report {
 public:
  struct Node {
    std::string host;
    int first_pe;
    int pes;
  };

  // What to do about data that came late, and about data that stayed wrong.
  struct Remedies {
    std::string_view late;
    std::string_view wrong;
  };

  explicit Report(std::vector<Node> nodes);

  std::string describe_nodes(std::span<const Fact> facts, std::span<const Shortage> shortages);
  std::string judge_check(std::string_view name, std::span<const Tally> tallies, Remedies remedies);
  // A link is slow if its bandwidth is `slow_factor` times below that of the better links, or its
  // latency twice as many times above theirs.
  std::string judge_speed(std::span<const Speed> speeds, double slow_factor);

  void add_problem(std::string_view problem, std::string_view remedy);
  bool has_problems() const noexcept { return !problems_.empty(); }
  std::string conclusion() const;

 private:
  using Nodes = std::vector<size_t>;

  std::string names_of(const Nodes& nodes) const;
  std::string heading_of(const Nodes& group) const;
  void note_differences(const Fact& fact);
  void note_slowness(const std::vector<bool>& is_slow, const std::string& how);

  std::vector<Node> nodes_;
  std::vector<std::string> names_;
  std::vector<std::string> problems_;
};

}  // namespace pgas::oshcheck
