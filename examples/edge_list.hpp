// Reads a graph that has one edge to a line, as SNAP publishes them.
#pragma once

#include <cstdint>
#include <optional>
#include <pgas/pgas.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "report.hpp"
#include "text.hpp"

using Vertex = uint64_t;

struct Edge {
  Vertex from;
  Vertex to;

  bool operator==(const Edge&) const = default;
};

// Some programs quote every field of a CSV file.
inline std::optional<Vertex> parse_vertex(std::string_view field) {
  const bool is_quoted = field.size() > 2 && field.front() == '"' && field.back() == '"';
  return parse_whole(is_quoted ? field.substr(1, field.size() - 2) : field);
}

// Returns nothing for a comment or an empty row, and ends the job if the line is not an edge.
inline std::optional<Edge> parse_edge(const pgas::line& line) {
  // These would pass for comments, and their edges would be lost.
  for (const char* error : {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}) {
    if (trimmed(line.text).starts_with(error)) line.refuse("starts with a spreadsheet's error");
  }
  constexpr std::string_view kSeparators = " \t,;";
  const std::string_view text = trimmed(line.text.substr(0, line.text.find_first_of("#%")));
  // A spreadsheet pads its rows with separators.
  const std::string_view row = text.substr(0, text.find_last_not_of(kSeparators) + 1);
  if (row.empty()) return std::nullopt;

  const std::string_view first = row.substr(0, row.find_first_of(kSeparators));
  std::string_view second = trimmed(row.substr(first.size()));
  // Only one is dropped, because '3,,17' lacks a vertex and has a weight.
  if (second.starts_with(',') || second.starts_with(';')) second = trimmed(second.substr(1));
  const auto from = parse_vertex(first);
  const auto to = parse_vertex(second);
  if (!from || !to) {
    line.refuse(text,
                "is not an edge (expected two whole numbers from 0 and no weight, like '3 17', "
                "in ASCII or UTF-8; start a heading with #)");
  }
  return Edge{*from, *to};
}

// Collective. Calls `visit` for each Edge in this PE's share of the files.
void for_each_edge(const std::vector<std::string>& files, auto visit) {
  for (const std::string& file : files) {
    uint64_t count = 0;
    read_lines(file, [&](const pgas::line& line) {
      if (const std::optional<Edge> edge = parse_edge(line)) {
        visit(*edge);
        ++count;
      }
    });
    if (pgas::team::world().reduce(count) == 0) fail(file + " holds no edge");
  }
}
