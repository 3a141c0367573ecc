#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pgas::oshrun {

// How many PEs each host has, and which.
struct Layout {
  struct LocalRank {
    int index;  // Among the PEs of the host.
    int host_pes;
  };

  // Slurm's notation, in which "2(x3),1" is 2,2,2,1. A round-robin layout starts with "cyclic:".
  static std::optional<Layout> parse(std::string_view text);
  std::string text() const;

  int n_pes() const noexcept;
  LocalRank local_rank_of(int pe) const;

  // The index of each PE's host.
  std::vector<size_t> hosts_of_pes() const;

  std::vector<int> counts;
  bool round_robin = false;  // If not, the PEs of one host have consecutive numbers.
};

}  // namespace pgas::oshrun
