// Divides a list of files among the members of a team.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <system_error>
#include <vector>

#include "error.hpp"
#include "file_call.hpp"
#include "input_file.hpp"
#include "statement.hpp"
#include "team.hpp"

namespace pgas::detail {

// The bytes [begin, end) of a file of `size` bytes.
struct FilePiece {
  const std::filesystem::path& path;
  uint64_t size;
  uint64_t begin;
  uint64_t end;
};

// Only rank 0 asks the file system, which would be slow to answer thousands of PEs.
inline std::vector<FileFacts> agree_on_facts(std::span<const std::filesystem::path> paths,
                                             const team& members) {
  std::vector<FileFacts> facts(paths.size());
  if (members.rank() == 0) std::ranges::transform(paths, facts.begin(), find_facts);
  members.broadcast(std::span(facts), 0);
  for (size_t i = 0; i < paths.size(); ++i) {
    if (facts[i].error == 0) continue;
    throw std::system_error(facts[i].error, std::generic_category(),
                            kForEachLine + (": cannot read " + paths[i].native()));
  }
  return facts;
}

// Returns what this member reads, in order. It is collective.
inline std::vector<FilePiece> find_share(std::span<const std::filesystem::path> paths,
                                         const team& members) {
  const Statement statement(kForEachLine);
  require_member(kForEachLine, members);
  if (const auto difference = compare_paths(paths, members)) fail(kForEachLine, *difference);
  const std::vector<FileFacts> facts = agree_on_facts(paths, members);

  uint64_t total = 0;
  for (const FileFacts& file : facts) total += file.size == kUnknownSize ? 0 : file.size;
  const auto rank = static_cast<uint64_t>(members.rank());
  const auto start_of = [total, shares = static_cast<uint64_t>(members.size())](uint64_t share) {
    return total / shares * share + std::min(share, total % shares);
  };

  std::vector<FilePiece> pieces;
  uint64_t file_start = 0;
  for (size_t i = 0; i < paths.size(); ++i) {
    const uint64_t size = facts[i].size;
    if (size == kUnknownSize) {
      if (rank == 0) pieces.push_back({paths[i], size, 0, size});
      continue;
    }
    const uint64_t begin = std::max(start_of(rank), file_start);
    const uint64_t end = std::min(start_of(rank + 1), file_start + size);
    if (begin < end) pieces.push_back({paths[i], size, begin - file_start, end - file_start});
    file_start += size;
  }
  return pieces;
}

}  // namespace pgas::detail
