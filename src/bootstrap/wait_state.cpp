#include "bootstrap/wait_state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/error.hpp"

namespace pgas {
namespace {

constexpr size_t kMostRunsNamed = 8;
constexpr size_t kMostRows = 40;
constexpr size_t kWidestFirstColumn = 24;

// Splits `pes` into evenly spaced runs. A run has one PE, or at least three.
std::vector<PeSet> runs_of(std::span<const int> pes) {
  std::vector<PeSet> runs;
  while (!pes.empty()) {
    PeSet run{pes[0], pes.size() > 1 ? pes[1] - pes[0] : 1, 1};
    while (run.size < std::ssize(pes) && pes[static_cast<size_t>(run.size)] == run.pe(run.size)) {
      ++run.size;
    }
    if (run.size < (run.stride == 1 ? 3 : 4)) run = {run.start, 1, 1};
    runs.push_back(run);
    pes = pes.subspan(static_cast<size_t>(run.size));
  }
  return runs;
}

std::string name_run(const PeSet& run) {
  const int start = run.start + pe_names.first;
  if (run.size == 1) return std::to_string(start);
  return fmt::format("{}-{}{}", start, run.pe(run.size - 1) + pe_names.first,
                     run.stride == 1 ? "" : fmt::format(" by {}", run.stride));
}

bool in_one_collective(const WaitState& one, const WaitState& other) {
  return one.team != WaitState::kNoTeam && one.team == other.team && one.awaited == other.awaited &&
         one.call.view() == other.call.view();
}

struct Row {
  const WaitState* where;
  std::vector<int> pes{};
  std::set<int> awaited{};

  bool is_for(const WaitState& other) const {
    return where->call.view() == other.call.view() && where->caller.view() == other.caller.view() &&
           where->subject.view() == other.subject.view() &&
           (other.team == WaitState::kNoTeam || in_one_collective(*where, other));
  }

  void add(int pe, std::span<const WaitState> job) {
    const WaitState& own = job[static_cast<size_t>(pe)];
    pes.push_back(pe);
    if (own.team != WaitState::kNoTeam && pes.size() > 1) return;
    for (const int other : own.awaited_pes()) {
      if (!in_one_collective(own, job[static_cast<size_t>(other)])) awaited.insert(other);
    }
  }

  std::string doing() const {
    const bool one = pes.size() == 1;
    const std::string_view subject = where->subject.view();
    if (where->call.view().empty()) return fmt::format("{} {}", one ? "is" : "are", subject);
    const std::vector whom(awaited.begin(), awaited.end());
    std::string aim(subject);
    if (!whom.empty()) aim.append(aim.empty() ? "" : " ").append(name_pes(whom));
    if (aim.empty()) aim = fmt::format("other {}", pe_names.many);
    return fmt::format("{} in {} {}, for {}", one ? "waits" : "wait", where->call.view(),
                       where->caller.view(), aim);
  }
};

}  // namespace

void WaitState::await(std::span<const int> pes) {
  const std::vector<PeSet> runs = runs_of(pes);
  if (runs.size() <= awaited.size()) std::ranges::copy(runs, awaited.begin());
}

std::vector<int> WaitState::awaited_pes() const {
  std::vector<int> pes;
  for (const PeSet& run : awaited) {
    for (int rank = 0; rank < run.size; ++rank) pes.push_back(run.pe(rank));
  }
  return pes;
}

std::string name_pes(std::span<const int> pes) {
  std::vector<std::string> names;
  size_t left = pes.size();
  for (const PeSet& run : runs_of(pes)) {
    if (names.size() == kMostRunsNamed) break;
    names.push_back(name_run(run));
    left -= static_cast<size_t>(run.size);
  }
  return fmt::format("{} {}{}", pes.size() == 1 ? pe_names.one : pe_names.many,
                     fmt::join(names, ", "), left == 0 ? "" : fmt::format(" and {} more", left));
}

std::string tabulate(std::span<const WaitState> job) {
  std::vector<Row> rows;
  std::vector<int> left_out;
  for (int pe = 0; const WaitState& where : job) {
    auto row = std::ranges::find_if(rows, [&](const Row& it) { return it.is_for(where); });
    if (row == rows.end() && rows.size() < kMostRows) row = rows.insert(row, {&where});
    row != rows.end() ? row->add(pe, job) : left_out.push_back(pe);
    ++pe;
  }
  size_t width = 0;
  for (const Row& row : rows) {
    width = std::max(width, std::min(name_pes(row.pes).size(), kWidestFirstColumn));
  }
  std::string table;
  for (const Row& row : rows) {
    table += fmt::format("\n  {:{}}  {}", name_pes(row.pes), width, row.doing());
  }
  if (!left_out.empty()) table += fmt::format("\n  Not shown: {}", name_pes(left_out));
  return table;
}

}  // namespace pgas
