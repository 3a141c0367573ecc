#include "debug/profile/charts.hpp"

#include <bit>
#include <cmath>

#include "debug/profile/figures.hpp"

namespace pgas::debug {
namespace {

constexpr double kSide = 384;   // The side of the traffic map.
constexpr double kMargin = 48;  // For labels, to the left and above.
constexpr size_t kMostLabels = 8;

std::string name_bin(const Profile& profile, size_t bin, int pes_per_bin) {
  const int first = static_cast<int>(bin) * pes_per_bin;
  const int last = std::min(first + pes_per_bin, profile.n_pes()) - 1;
  return first == last ? fmt::format("PE {}", first) : fmt::format("PEs {}-{}", first, last);
}

// Calls label(position, first PE) for a few of the bins along an axis.
template <class Label>
void for_each_label(size_t bins, int pes_per_bin, double length, Label label) {
  const size_t step = std::bit_ceil((bins + kMostLabels - 1) / kMostLabels);
  for (size_t bin = 0; bin < bins; bin += step) {
    label((static_cast<double>(bin) + 0.5) * length / static_cast<double>(bins),
          static_cast<int>(bin) * pes_per_bin);
  }
}

std::string text_at(double x, double y, const char* anchor, const auto& text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor,
                     text);
}

std::string open_svg(const char* id, const char* label, double width, double height) {
  return fmt::format(R"(<svg id="{}" role="img" aria-label="{}" viewBox="0 0 {} {}">)", id, label,
                     width, height);
}

// The square root keeps light traffic visible beside a hot spot.
double shade(double share) { return 0.06 + 0.94 * std::sqrt(share); }

std::string scale_for(uint64_t most) {
  constexpr double kSwatch = kSide / 4;
  std::string svg;
  for (double x = kMargin; const uint64_t part : {64, 16, 4, 1}) {
    svg +=
        fmt::format(R"(<rect class="sent" x="{}" y="{}" width="{}" height="10" opacity="{:.2f}"/>)",
                    x, kMargin + kSide + 12, kSwatch, shade(1.0 / static_cast<double>(part)));
    svg += text_at(x + kSwatch / 2, kMargin + kSide + 38, "middle", as_bytes(most / part));
    x += kSwatch;
  }
  return svg;
}

}  // namespace

std::string traffic_map_of(const Profile& profile) {
  const size_t bins = profile.map.size();
  const double cell = kSide / static_cast<double>(bins);
  uint64_t most = 1;
  for (const auto& row : profile.map)
    most = std::max(most, std::ranges::max(row, {}, &Profile::Traffic::bytes).bytes);

  std::string svg = open_svg("traffic", "Bytes between each pair of PEs", kMargin + kSide + 16,
                             kMargin + kSide + 46);
  svg += fmt::format(R"(<rect class="frame" x="{0}" y="{0}" width="{1}" height="{1}"/>)", kMargin,
                     kSide);
  for (size_t from = 0; from < bins; ++from) {
    for (size_t to = 0; to < bins; ++to) {
      const Profile::Traffic& traffic = profile.map[from][to];
      if (traffic.operations == 0) continue;
      svg += fmt::format(
          R"(<rect class="sent" x="{:.2f}" y="{:.2f}" width="{:.2f}" height="{:.2f}" opacity="{:.2f}">)"
          "<title>{} to {}: {} in {} operations</title></rect>\n",
          kMargin + cell * static_cast<double>(to), kMargin + cell * static_cast<double>(from),
          cell, cell, shade(static_cast<double>(traffic.bytes) / static_cast<double>(most)),
          name_bin(profile, from, profile.pes_per_bin), name_bin(profile, to, profile.pes_per_bin),
          as_bytes(traffic.bytes), as_count(traffic.operations));
    }
  }
  for_each_label(bins, profile.pes_per_bin, kSide, [&](double at, int pe) {
    svg += text_at(kMargin + at, kMargin - 8, "middle", pe) +
           text_at(kMargin - 6, kMargin + at + 4, "end", pe);
  });
  svg += text_at(kMargin + kSide / 2, 16, "middle", "Target PE");
  svg += "<g transform=\"rotate(-90)\">" +
         text_at(-kMargin - kSide / 2, 12, "middle", "Calling PE") + "</g>";
  return svg + scale_for(most) + "</svg>";
}

std::string time_chart_of(const Profile& profile) {
  constexpr int kMostColumns = 256;
  constexpr double kTop = kMargin;
  const int pes_per_column = (profile.n_pes() + kMostColumns - 1) / kMostColumns;
  const auto columns = static_cast<size_t>((profile.n_pes() + pes_per_column - 1) / pes_per_column);
  const double width = kSide / static_cast<double>(columns);

  std::string svg = open_svg("time", "Where the time of each PE goes", kMargin + kSide + 16,
                             kMargin + kSide + 46);
  for (size_t column = 0; column < columns; ++column) {
    // A column of several PEs shows the PE that computes longest, as the rest likely wait for it.
    const auto first = profile.pes.begin() + static_cast<int>(column) * pes_per_column;
    const auto end = first + std::min<ptrdiff_t>(pes_per_column, profile.pes.end() - first);
    const auto pe = std::ranges::max_element(first, end, {}, &Profile::Pe::computing);
    const std::array<std::pair<const char*, double>, 3> parts{
        {{"computing", pe->computing()},
         {"calls", pe->time.in_calls - pe->time.waiting},
         {"waiting", pe->time.waiting}}};
    svg += fmt::format("<g><title>PE {}: {} computing, {} working in calls, {} waiting</title>",
                       pe - profile.pes.begin(), as_time(parts[0].second), as_time(parts[1].second),
                       as_time(parts[2].second));
    for (double y = kTop + kSide; const auto& [name, time] : parts) {
      const double height = kSide * time / pe->elapsed;
      y -= height;
      svg += fmt::format(
          R"(<rect class="{}" x="{:.2f}" y="{:.2f}" width="{:.2f}" height="{:.2f}"/>)", name,
          kMargin + width * static_cast<double>(column), y, width > 6 ? width - 1 : width, height);
    }
    svg += "</g>\n";
  }
  for_each_label(columns, pes_per_column, kSide,
                 [&](double at, int pe) { svg += text_at(kMargin + at, kTop - 8, "middle", pe); });
  for (const int share : {0, 25, 50, 75, 100}) {
    svg += text_at(kMargin - 6, kTop + kSide * (100 - share) / 100 + 4, "end",
                   fmt::format("{}%", share));
  }
  for (double x = kMargin; const auto& [name, label] : {std::pair("computing", "Computing"),
                                                        {"calls", "Working in calls"},
                                                        {"waiting", "Waiting"}}) {
    svg += fmt::format(R"(<rect class="{}" x="{}" y="{}" width="{}" height="10"/>)", name, x,
                       kTop + kSide + 12, kSide / 3);
    svg += text_at(x + kSide / 6, kTop + kSide + 38, "middle", label);
    x += kSide / 3;
  }
  return svg + text_at(kMargin + kSide / 2, 16, "middle", "PE") + "</svg>";
}

}  // namespace pgas::debug
