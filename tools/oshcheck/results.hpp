// What the PEs find out, and the report is made from.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace pgas::oshcheck {

// Something that should be the same on all nodes.
struct Fact {
  std::string label;
  std::string remedy;                 // For a node where it differs.
  std::vector<std::string> values{};  // Of each node.
};

// Something that is wrong with a node, whatever the others are like.
struct Shortage {
  std::string problem;
  std::string remedy;
  std::vector<uint8_t> is_short{};  // For each node.
};

// What one check has seen at a PE, or at all PEs of a node.
struct Tally {
  Tally operator+(const Tally& other) const noexcept {
    return {tried + other.tried, late + other.late, wrong + other.wrong,
            late + wrong > 0 ? from_node : other.from_node};
  }

  uint64_t tried = 0;
  uint64_t late = 0;   // Wrong when announced, and right later.
  uint64_t wrong = 0;  // For good.
  int64_t from_node = 0;
};

// From one node to the next.
struct Speed {
  double round_trip_seconds;
  double bytes_per_second;
};

}  // namespace pgas::oshcheck
