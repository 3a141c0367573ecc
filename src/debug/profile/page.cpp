// The profile as one HTML page, which has no script and loads nothing.
#include <fmt/format.h>

#include "debug/profile/charts.hpp"
#include "debug/profile/figures.hpp"
#include "debug/profile/profile.hpp"

namespace pgas::debug {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1d2430; background: #fff;
       max-width: 62em; margin: 1.5em auto; padding: 0 1em }
h1 { font-size: 1.5em; margin: 0 }
h2 { font-size: 1.1em; margin: 1.4em 0 .3em }
p { margin: .2em 0; color: #525c6b }
#command { font-family: monospace; overflow-wrap: anywhere; max-height: 6em; overflow-y: auto }
#findings { background: #fff7e3; border-left: 4px solid #e0a100; margin: 0; padding: .6em 1em .6em 2em }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(24em, 100%), 1fr)); gap: 0 2.5em }
section { overflow-x: auto }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { text-align: right; padding: .2em .5em; border-bottom: 1px solid #e3e6eb; white-space: nowrap }
th:first-child, td:first-child, #lines :is(th, td):nth-child(2) { text-align: left }
td[style] { background: linear-gradient(#cfe0f5, #cfe0f5) left / var(--share) 70% no-repeat }
svg { shape-rendering: crispEdges }
text { font-size: 12px; fill: #525c6b }
.frame { fill: none; stroke: #c9ced6 }
.sent { fill: #a3200f } .computing { fill: #2f6db5 } .calls { fill: #9cc3ec } .waiting { fill: #e0a100 }
</style>
)";

constexpr size_t kMostCalls = 30;

std::string escaped(std::string_view text) {
  std::string html;
  for (const char letter : text) {
    const bool special = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
    html += special ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
  }
  return html;
}

std::string cell(std::string_view html) { return fmt::format("<td>{}</td>", html); }

std::string bar(std::string_view html, double share) {
  return fmt::format(R"(<td style="--share: {:.1f}%">{}</td>)", 100 * std::min(share, 1.0), html);
}

std::string table(const char* id, const auto& headings, const std::vector<std::string>& rows) {
  if (rows.empty()) return "<p>None.</p>";
  return fmt::format("<table id=\"{}\"><tr><th>{}</th></tr>\n<tr>{}</tr></table>", id,
                     fmt::join(headings, "</th><th>"), fmt::join(rows, "</tr>\n<tr>"));
}

std::string section(const char* title, std::string_view note, std::string_view body) {
  return fmt::format("<section><h2>{}</h2><p>{}</p>\n{}</section>\n", title, note, body);
}

// The entries that take the most time, in that order.
template <class Key>
auto costliest_of(const std::map<Key, Profile::Call>& all) {
  std::vector<std::pair<Key, Profile::Call>> entries(all.begin(), all.end());
  std::ranges::sort(entries, std::greater(),
                    [](const auto& entry) { return entry.second.time.in_calls; });
  entries.resize(std::min(entries.size(), kMostCalls));
  return entries;
}

std::string note_on(size_t entries, std::string_view note) {
  if (entries <= kMostCalls) return std::string(note);
  return fmt::format("{} These are the {} costliest of {}.", note, kMostCalls, entries);
}

std::string share_and_count(const Profile& profile, const Profile::Call& call) {
  const double share = call.time.in_calls / profile.pe_seconds();
  return bar(fmt::format("{:.1f}%", 100 * share), share) + cell(as_count(call.count));
}

std::string mean_and_waiting(const Profile& profile, const Profile::Call& call) {
  return cell(as_time(call.time.in_calls / profile.n_pes())) +
         cell(as_time(call.time.waiting / profile.n_pes()));
}

std::string calls_of(const Profile& profile) {
  std::vector<std::string> rows;
  for (const auto& [name, call] : costliest_of(profile.calls)) {
    const auto count = static_cast<double>(std::max<uint64_t>(call.count, 1));
    rows.push_back(cell(escaped(name)) + share_and_count(profile, call) +
                   cell(as_time(call.time.in_calls / count)) + mean_and_waiting(profile, call) +
                   cell(fmt::format("{} on PE {}", as_time(call.longest), call.longest_pe)));
  }
  const std::array headings{"Call",          "Share of the run", "Count", "Each",
                            "Mean for a PE", "Of that, waiting", "Most"};
  return section("Calls",
                 note_on(profile.calls.size(), "Times include any handlers that a call runs."),
                 table("calls", headings, rows));
}

std::string lines_of(const Profile& profile) {
  std::vector<std::string> rows;
  for (const auto& [line, call] : costliest_of(profile.lines)) {
    rows.push_back(
        cell(escaped(line.first)) + cell(escaped(line.second)) + share_and_count(profile, call) +
        cell(call.bytes == 0 ? "" : as_bytes(call.bytes)) + mean_and_waiting(profile, call));
  }
  const std::array headings{"Line",  "Call",          "Share of the run", "Count",
                            "Bytes", "Mean for a PE", "Of that, waiting"};
  return section(
      "Lines",
      note_on(profile.lines.size(),
              "Where the program makes its calls. Counts and bytes are those of all PEs."),
      table("lines", headings, rows));
}

std::string sizes_of(const Profile& profile) {
  decltype(Profile::Pe::sizes) totals{};
  uint64_t most = 1;
  for (size_t kind = 0; kind < totals.size(); ++kind) {
    for (size_t size = 0; size < Profile::kSizeClasses; ++size) {
      for (const Profile::Pe& pe : profile.pes) totals[kind][size] += pe.sizes[kind][size];
      most = std::max(most, totals[kind][size]);
    }
  }
  std::vector<std::string> rows;
  for (size_t size = 0; size < Profile::kSizeClasses; ++size) {
    if (std::ranges::all_of(totals, [&](const auto& kind) { return kind[size] == 0; })) continue;
    std::string& row = rows.emplace_back(cell(as_bytes(uint64_t{1} << size)));
    for (const auto& kind : totals) {
      row += bar(kind[size] == 0 ? "" : as_count(kind[size]),
                 static_cast<double>(kind[size]) / static_cast<double>(most));
    }
  }
  std::vector<const char*> headings{"Up to"};
  headings.insert(headings.end(), Profile::kKindNames.begin(), Profile::kKindNames.end());
  return section("Sizes", "How many operations had each size.", table("sizes", headings, rows));
}

std::string counters_of(const Profile& profile) {
  std::vector<std::string> rows;
  for (size_t index = 0; index < kCounterNames.size(); ++index) {
    uint64_t total = 0;
    for (const Profile::Pe& pe : profile.pes) total += pe.counters[index];
    const int top = profile.top_pe([&](const Profile::Pe& pe) { return pe.counters[index]; });
    const uint64_t most = profile.pes[static_cast<size_t>(top)].counters[index];
    rows.push_back(fmt::format(R"(<td title="{}">{}</td>)", escaped(kCounterNames[index].help),
                               kCounterNames[index].name) +
                   cell(as_count(total)) +
                   cell(most == 0 ? "" : fmt::format("{} on PE {}", as_count(most), top)));
  }
  return section("Flow control", "Point at a counter for its meaning.",
                 table("counters", std::array{"Counter", "Total", "Most"}, rows));
}

std::string pair_of(const std::string& left, const std::string& right) {
  return fmt::format("<div class=\"pair\">{}{}</div>\n", left, right);
}

}  // namespace

std::string page_of(const Profile& profile) {
  const std::string command = escaped(profile.command);
  std::vector<std::string> findings = findings_of(profile);
  std::ranges::transform(findings, findings.begin(), escaped);
  const std::string binned =
      profile.pes_per_bin == 1 ? "" : fmt::format(", {} PEs to a cell", profile.pes_per_bin);
  return fmt::format(
      "{}<title>Profile of {}</title></head>\n<body><h1>Profile of {} PE{}, over {}</h1><p "
      "id=\"command\">{}</p>\n"
      "<h2>What stands out</h2><ul id=\"findings\"><li>{}</li></ul>\n{}{}{}{}</body></html>\n",
      kHead, command, profile.n_pes(), profile.n_pes() == 1 ? "" : "s",
      as_time(profile.pe_seconds() / profile.n_pes()), command, fmt::join(findings, "</li>\n<li>"),
      pair_of(section("Traffic", fmt::format("Bytes outside collectives{}.", binned),
                      traffic_map_of(profile)),
              section("Time", "Each PE's share of the run.", time_chart_of(profile))),
      lines_of(profile), calls_of(profile), pair_of(sizes_of(profile), counters_of(profile)));
}

}  // namespace pgas::debug
