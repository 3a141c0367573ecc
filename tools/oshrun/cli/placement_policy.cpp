#include "oshrun/cli/placement_policy.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <string>

#include "bootstrap/local/control_block.hpp"
#include "core/config/values.hpp"
#include "core/error.hpp"
#include "oshrun/cli/hosts.hpp"

namespace pgas::oshrun {
namespace {

using Level = Topology::Level;

constexpr auto kLevels = std::to_array<std::pair<std::string_view, Level>>({
    {"hwthread", Level::kHardwareThread},
    {"core", Level::kCore},
    {"l1cache", Level::kL1Cache},
    {"l2cache", Level::kL2Cache},
    {"l3cache", Level::kL3Cache},
    {"numa", Level::kNuma},
    {"socket", Level::kSocket},
    {"package", Level::kSocket},
});
constexpr std::string_view kLevelNames =
    "hwthread, core, l1cache, l2cache, l3cache, numa or socket";

std::optional<Level> level_named(std::string_view name) {
  const auto* found = std::ranges::find(kLevels, name, &decltype(kLevels)::value_type::first);
  return found != kLevels.end() ? std::optional(found->second) : std::nullopt;
}

// Open MPI 4 puts commas between qualifiers, and Open MPI 5 colons.
std::vector<std::string> fields_of(std::string_view text) {
  std::string lower = lowercase(text);
  std::ranges::replace(lower, ',', ':');
  std::vector<std::string> fields;
  for (const std::string_view field : split(lower, ':')) fields.emplace_back(trimmed(field));
  return fields;
}

std::optional<int> count_in(std::string_view text) {
  const std::optional<int> count = parse_integer(text);
  return count >= 1 && count <= kMaxHostPes ? count : std::nullopt;
}

}  // namespace

void PlacementPolicy::map_by(std::string_view text) {
  const auto refuse = [&] {
    throw Error(
        "--map-by {:?} is not valid; it takes slot, node, {}, perhaps after ppr:N:, and perhaps "
        "before :PE=N, :HWTCPUS, :OVERSUBSCRIBE or :NOOVERSUBSCRIBE",
        text, kLevelNames);
  };
  const std::vector<std::string> fields = fields_of(text);
  const bool is_ppr = fields[0] == "ppr";
  const std::optional<int> count =
      is_ppr && fields.size() >= 3 ? count_in(fields[1]) : std::nullopt;
  if (is_ppr && !count) refuse();

  const size_t object = is_ppr ? 2 : 0;
  const std::string& name = fields[object];
  map_level = level_named(name);
  pes_per_part = map_level ? count : std::nullopt;
  if (name == "node" && is_ppr) {
    pes_per_host = count;
  } else if (name == "node") {
    host_order = HostOrder::kSpread;
  } else if (map_level || (name == "slot" && !is_ppr)) {
    host_order = HostOrder::kFill;
  } else if (!name.empty() || fields.size() == 1 || is_ppr) {
    refuse();
  }

  for (const std::string& qualifier : std::span(fields).subspan(object + 1)) {
    if (qualifier.starts_with("pe=") && count_in(qualifier.substr(3))) {
      cpus_per_pe = count_in(qualifier.substr(3));
    } else if (qualifier == "hwtcpus" || qualifier == "corecpus") {
      counts_hardware_threads = qualifier == "hwtcpus";
    } else if (qualifier == "oversubscribe") {
      oversubscription = Oversubscription::kAllowed;
    } else if (qualifier == "nooversubscribe") {
      oversubscription = Oversubscription::kRefused;
    } else {
      refuse();
    }
  }
}

void PlacementPolicy::rank_by(std::string_view text) {
  const std::string name = lowercase(trimmed(text));
  if (name == "node") {
    numbering = Numbering::kByHost;
  } else if (name == "slot" || name == "core" || name == "fill") {
    numbering = Numbering::kInBlocks;
  } else {
    throw Error("--rank-by {:?} is not valid; it takes slot, core, fill or node", text);
  }
}

void PlacementPolicy::bind_to(std::string_view text) {
  const auto refuse = [&] {
    throw Error("--bind-to {:?} is not valid; it takes none, {}", text, kLevelNames);
  };
  const std::vector<std::string> fields = fields_of(text);
  unbound = fields[0] == "none";
  bind_level = level_named(fields[0]);
  if (!unbound && !bind_level) refuse();
  for (const std::string& qualifier : std::span(fields).subspan(1)) {
    if (count_in(qualifier) && bind_level && *bind_level <= Level::kCore) {  // Hydra's core:N.
      cpus_per_pe = count_in(qualifier);
      counts_hardware_threads = bind_level == Level::kHardwareThread;
    } else if (qualifier == "overload-allowed") {
      may_overload = true;
    } else if (qualifier != "if-supported") {
      refuse();
    }
  }
}

bool PlacementPolicy::is_round_robin() const noexcept {
  return numbering == Numbering::kByHost ||
         (numbering == Numbering::kAsMapped && host_order == HostOrder::kSpread);
}

}  // namespace pgas::oshrun
