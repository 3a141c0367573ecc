#include "core/config/settings.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>

#include "core/bytes.hpp"
#include "core/config/values.hpp"
#include "core/error.hpp"

namespace pgas {
namespace {

struct Setting {
  const char* name;
  const char* old_name = nullptr;
  // Returns false for a value that is not accepted.
  bool (*parse)(std::string_view text, Settings& settings);
  const char* accepted;
  const char* default_text = nullptr;  // Parsed as a user's value is. Null means unset.
  const char* help;
};

template <auto Field, auto Parse>
bool into(std::string_view text, Settings& settings) {
  const auto value = Parse(text);
  // NOLINTNEXTLINE(bugprone-optional-value-conversion): only some of the fields are optional.
  if (value) settings.*Field = *value;
  return value.has_value();
}

std::optional<bool> parse_presence(std::string_view /*text*/) { return true; }

// The words are in the order of the enumeration.
template <class Choice>
std::optional<Choice> parse_choice(std::string_view text,
                                   std::initializer_list<std::string_view> words) {
  const auto* found = std::ranges::find(words, lowercase(trimmed(text)));
  return found != words.end() ? std::optional(static_cast<Choice>(found - words.begin()))
                              : std::nullopt;
}

auto parse_transport(std::string_view text) {
  return parse_choice<TransportChoice>(text, {"auto", "verbs", "ucx", "ofi"});
}
auto parse_atomics(std::string_view text) {
  return parse_choice<AtomicsChoice>(text, {"auto", "nic", "cpu"});
}

std::optional<AutoSwitch> parse_auto_switch(std::string_view text) {
  if (const auto on = parse_switch(text)) return *on ? AutoSwitch::kYes : AutoSwitch::kNo;
  return parse_choice<AutoSwitch>(text, {"auto"});
}

template <int Least, int Most = INT_MAX>
std::optional<int> parse_integer_within(std::string_view text) {
  const auto number = parse_integer(text);
  return number >= Least && number <= Most ? number : std::nullopt;
}

std::optional<std::string> parse_name(std::string_view text) {
  const std::string_view name = trimmed(text);
  if (name.empty()) return std::nullopt;
  return lowercase(name) == "auto" ? "auto" : std::string(name);
}

std::optional<ShuffleChoice> parse_shuffle(std::string_view text) {
  if (const auto seed = parse_integer(text); seed >= 0) return ShuffleChoice{true, seed};
  const auto wanted = parse_switch(text);
  return wanted ? std::optional(ShuffleChoice{*wanted, std::nullopt}) : std::nullopt;
}

std::optional<RaceChoice> parse_race(std::string_view text) {
  if (const auto on = parse_switch(text)) return *on ? RaceChoice::kYes : RaceChoice::kNo;
  return parse_choice<RaceChoice>(text, {"no", "yes", "continue"});
}

std::optional<std::string> parse_path(std::string_view text) {
  return trimmed(text).empty() ? std::nullopt : std::optional(std::string(text));
}

template <size_t Least, size_t Most = SIZE_MAX>
std::optional<size_t> parse_size_within(std::string_view text) {
  const auto size = parse_size(text);
  return size && *size >= Least && *size <= Most ? size : std::nullopt;
}

constexpr const char* kAnything = "any value, even 0";
constexpr const char* kSize = "a number of bytes, with an optional k, m, g or t: 512m, 1.5G";

constexpr std::array kSettings = {
    Setting{
        .name = "SHMEM_SYMMETRIC_SIZE",
        .old_name = "SMA_SYMMETRIC_SIZE",
        .parse = into<&Settings::symmetric_size, parse_size>,
        .accepted = kSize,
        .help = "The size to which each PE's symmetric heap may grow. If it is unset, the heaps of "
                "all PEs on a host share one budget: the available memory, less a reserve. It must "
                "be equal on all PEs.",
    },
    Setting{
        .name = "SHMEM_VERSION",
        .old_name = "SMA_VERSION",
        .parse = into<&Settings::print_version, parse_presence>,
        .accepted = kAnything,
        .help = "Print the library's version at start-up.",
    },
    Setting{
        .name = "SHMEM_INFO",
        .old_name = "SMA_INFO",
        .parse = into<&Settings::print_info, parse_presence>,
        .accepted = kAnything,
        .help = "Print every setting at start-up.",
    },
    Setting{
        .name = "SHMEM_DEBUG",
        .old_name = "SMA_DEBUG",
        .parse = into<&Settings::debug, parse_presence>,
        .accepted = kAnything,
        .help = "Make each PE print at start-up how large its heap may grow, and how it reaches "
                "the other PEs.",
    },
    Setting{
        .name = "PGAS_MAP_GLOBALS",
        .parse = into<&Settings::map_globals, parse_switch>,
        .accepted = "yes or no",
        .default_text = "yes",
        .help = "Move the program's global variables into shared memory, where the other PEs of "
                "the node reach them directly. With no, a thread of the owner performs each access "
                "by another PE, which is far slower.",
    },
    Setting{
        .name = "PGAS_HUGE_PAGES",
        .parse = into<&Settings::huge_pages, parse_switch>,
        .accepted = "yes or no",
        .default_text = "yes",
        .help =
            "Turn the fully used parts of a large heap, and all that an adapter pins, into huge "
            "pages. This needs Linux 6.1.",
    },
    Setting{
        .name = "PGAS_TRANSPORT",
        .parse = into<&Settings::transport, parse_transport>,
        .accepted = "auto, verbs, ucx or ofi",
        .default_text = "auto",
        .help = "The transport that carries traffic between nodes. With auto, a job of one node "
                "uses none. A job of several nodes uses ofi (libfabric) on Slingshot, EFA and "
                "Omni-Path, verbs if its hosts share another RDMA fabric, and UCX otherwise. It "
                "must be equal on all PEs.",
    },
    Setting{
        .name = "PGAS_PES_PER_NODE",
        .parse = into<&Settings::pes_per_node, parse_integer_within<1>>,
        .accepted = "a number from 1",
        .help = "Split each host into nodes of this many consecutive PEs. Only the PEs of one node "
                "share memory, so with 1 all traffic between PEs goes through the network. If it "
                "is unset, each host is one node. It must be equal on all PEs.",
    },
    Setting{
        .name = "PGAS_PMI_LIBRARY",
        .parse = into<&Settings::pmi_library, parse_path>,
        .accepted = "the path or the name of a shared library",
        .help = "Join the launcher through this PMI-2 library, and not through the launcher's PMI "
                "socket. By default pgas loads such a library only under the launchers of HPE "
                "Cray, which offer no socket.",
    },
    Setting{
        .name = "PGAS_WORKERS",
        .parse = into<&Settings::workers, parse_integer_within<1, 8>>,
        .accepted = "a number from 1 to 8",
        .default_text = "1",
        .help = "The number of workers in each PE. A worker is a set of network queues with its "
                "own connections, and contexts take the workers in turn. With more workers, "
                "threads can send in parallel. It must be equal on all PEs.",
    },
    Setting{
        .name = "PGAS_MAX_CONNECTIONS",
        .parse = into<&Settings::max_connections, parse_integer_within<1>>,
        .accepted = "a number from 1",
        .help = "The number of connections that each worker should stay within. In a job of more "
                "PEs than that, some traffic is relayed by a PE on the target's node. If it is "
                "unset, the PEs of a host share 15/16 of a verbs adapter's queue pairs, and the "
                "other transports have no limit.",
    },
    Setting{
        .name = "PGAS_REGISTER_THRESHOLD",
        .parse = into<&Settings::register_from, parse_size_within<1>>,
        .accepted = "a size from 1",
        .default_text = "256k",
        .help = "The size from which a put or a get registers a private buffer with the network "
                "adapter for that one transfer. A smaller buffer is copied.",
    },
    Setting{
        .name = "PGAS_ATOMICS",
        .parse = into<&Settings::atomics, parse_atomics>,
        .accepted = "auto, nic or cpu",
        .default_text = "auto",
        .help =
            "What performs 64-bit atomics in a job of several nodes. With cpu or auto, the CPUs of "
            "the target's node do, which lets atomics be packed. With nic, the target's network "
            "adapter does, which needs an adapter that has atomics. It must be equal on all PEs.",
    },
    Setting{
        .name = "PGAS_VERBS_DEVICE",
        .parse = into<&Settings::verbs_device, parse_name>,
        .accepted = "auto, a device such as mlx5_0, a port such as mlx5_0:1, an interface such as "
                    "ib0, or a list of those with commas",
        .default_text = "auto",
        .help = "The RDMA ports that the verbs transport may use. With auto, the job takes the "
                "fastest fabric that all its hosts have, and each PE takes a port on it that is "
                "near its cores. The ports of a list must all be able to reach each other.",
    },
    Setting{
        .name = "PGAS_VERBS_RECEIVES",
        .parse = into<&Settings::verbs_receives, parse_size_within<16, kMiB>>,
        .accepted = "a number from 16 to 1048576",
        .default_text = "1024",
        .help = "The number of buffers in the receive queue of the verbs transport. A PE's "
                "connections share that queue.",
    },
    Setting{
        .name = "PGAS_VERBS_ORDERED_WRITES",
        .parse = into<&Settings::verbs_ordered_writes, parse_auto_switch>,
        .accepted = "auto, yes or no",
        .default_text = "auto",
        .help = "Whether RDMA writes land in the order in which they were sent, which makes fences "
                "and quiets faster. With auto, only adapters that cannot reorder are trusted to. "
                "With yes on a fabric that has adaptive routing, a fence may not hold.",
    },
    Setting{
        .name = "PGAS_VERBS_RELAXED_ORDERING",
        .parse = into<&Settings::verbs_relaxed_ordering, parse_auto_switch>,
        .accepted = "auto, yes or no",
        .default_text = "auto",
        .help = "Register memory with PCIe relaxed ordering, which raises the bandwidth of some "
                "hosts. With auto, it applies only to buffers that no peer writes by RDMA. With "
                "yes, it also applies to symmetric memory, and writes count as not ordered.",
    },
    Setting{
        .name = "PGAS_VERBS_SERVICE_LEVEL",
        .parse = into<&Settings::verbs_service_level, parse_integer_within<0, 15>>,
        .accepted = "a number from 0 to 15",
        .help = "The service level of the verbs transport's connections, which on RoCE is the "
                "Ethernet priority. If it is unset, the subnet manager or the kernel chooses.",
    },
    Setting{
        .name = "PGAS_VERBS_TRAFFIC_CLASS",
        .parse = into<&Settings::verbs_traffic_class, parse_integer_within<0, 255>>,
        .accepted = "a number from 0 to 255",
        .help = "The traffic class of the verbs transport's connections. On RoCE it is four times "
                "the DSCP plus the ECN bits, such as 106 for DSCP 26. On InfiniBand it is the QoS "
                "class. If it is unset, the port's default applies.",
    },
    Setting{
        .name = "PGAS_VERBS_CONNECT_TIMEOUT",
        .parse = into<&Settings::verbs_connect_seconds, parse_integer_within<2, 86400>>,
        .accepted = "a number of seconds from 2 to 86400",
        .default_text = "20",
        .help = "How long a PE keeps trying to connect over verbs while none of its connections "
                "succeeds.",
    },
    Setting{
        .name = "PGAS_AM_MAILBOX_SIZE",
        .parse = into<&Settings::mailbox_bytes, parse_size_within<4 * kKiB, kGiB>>,
        .accepted = "a size from 4k to 1g",
        .help =
            "The size of the mailbox that each sender of messages has at each receiver. A sender "
            "waits while its mailbox is full. If it is unset, the size is 128k for up to 32 PEs, "
            "and shrinks with the job to 8k for 512 PEs or more. It must be equal on all PEs.",
    },
    Setting{
        .name = "PGAS_AM_EAGER_LIMIT",
        .parse = into<&Settings::eager_limit, parse_size>,
        .accepted = "a size from 0",
        .default_text = "16k",
        .help = "The largest message payload that is copied into the mailbox. The receiver reads a "
                "larger payload from the sender's memory. A limit above 16k is capped at a quarter "
                "of the mailbox, less 144 bytes.",
    },
    Setting{
        .name = "PGAS_AM_DOORBELLS",
        .parse = into<&Settings::doorbells, parse_size_within<1, kMiB>>,
        .accepted = "a number from 1 to 1048576",
        .default_text = "256",
        .help = "The length of the queue in which senders announce a message in a mailbox that was "
                "idle. If the queue overflows, the receiver scans all its mailboxes. It must be "
                "equal on all PEs.",
    },
    Setting{
        .name = "PGAS_AM_FRAGMENT_SIZE",
        .parse = into<&Settings::fragment_bytes, parse_size_within<1>>,
        .accepted = "a size from 1",
        .default_text = "1m",
        .help =
            "The most that a receiver reads at once of a payload that is above the eager limit.",
    },
    Setting{
        .name = "PGAS_AM_BACKLOG",
        .parse = into<&Settings::backlog_bytes, parse_size>,
        .accepted = "a size from 0",
        .default_text = "16m",
        .help = "The bytes of unhandled, unmatched or unsent messages that a PE holds before it "
                "slows its senders.",
    },
    Setting{
        .name = "PGAS_CHECK",
        .parse = into<&Settings::check, parse_switch>,
        .accepted = "yes or no",
        .default_text = "no",
        .help = "End the job at the first misuse of the library or at a deadlock, and say where it "
                "is, as oshrun --check does. A PE that crashes prints its backtrace. It must be "
                "equal on all PEs.",
    },
    Setting{
        .name = "PGAS_RACE",
        .parse = into<&Settings::race, parse_race>,
        .accepted = "yes, no or continue",
        .default_text = "no",
        .help = "End the job at the first data race, and say where it is, as oshrun --race does. "
                "With continue, the job goes on, and reports each pair of lines once. It must be "
                "equal on all PEs.",
    },
    Setting{
        .name = "PGAS_RACE_HISTORY",
        .parse = into<&Settings::race_history_bytes, parse_size_within<64 * kKiB>>,
        .accepted = "a size from 64k",
        .default_text = "256m",
        .help = "The memory in which each PE remembers accesses under PGAS_RACE. When it is full, "
                "the PE forgets them, and may then miss a race.",
    },
    Setting{
        .name = "PGAS_SHUFFLE",
        .parse = into<&Settings::shuffle, parse_shuffle>,
        .accepted = "yes, no, or a seed from 0 to 2147483647",
        .default_text = "no",
        .help = "Deliver puts and atomics as late and as far out of order as the standard allows, "
                "to expose a missing fence or quiet, as oshrun --shuffle does. With yes, each run "
                "takes a new seed. It must be equal on all PEs.",
    },
    Setting{
        .name = "PGAS_PROFILE",
        .parse = into<&Settings::profile, parse_path>,
        .accepted = "the path of a file",
        .help = "Write a profile of the job to this file, which is one HTML page, as oshrun "
                "--profile does. It must be equal on all PEs.",
    },
    Setting{
        .name = "PGAS_TRACE",
        .parse = into<&Settings::trace, parse_path>,
        .accepted = "the path of a file",
        .help = "Write a timeline of the job's calls to this file, in JSON for Perfetto, as oshrun "
                "--trace does. It must be equal on all PEs.",
    },
};

struct Given {
  const char* name;
  const char* text;
};

Given given(const Setting& setting, const Environment& environment) {
  for (const char* name : {setting.name, setting.old_name}) {
    if (const char* text = name != nullptr ? environment(name) : nullptr) return {name, text};
  }
  return {setting.name, setting.default_text};
}

const char* or_unset(const char* text) { return text != nullptr ? text : "unset"; }

}  // namespace

Settings read_settings(const Environment& environment) {
  Settings settings;
  for (const Setting& setting : kSettings) {
    const auto [name, text] = given(setting, environment);
    if (text != nullptr && !setting.parse(text, settings)) {
      throw Error("{}={:?} is not valid; it takes {}", name, text, setting.accepted);
    }
  }
  return settings;
}

Settings read_settings() { return read_settings(std::getenv); }

std::vector<std::string> misspelt_settings(const char* const* entries) {
  std::vector<std::string> warnings;
  for (; entries != nullptr && *entries != nullptr; ++entries) {
    const std::string_view entry = *entries;
    const std::string_view name = entry.substr(0, entry.find('='));
    if (!name.starts_with("PGAS_")) continue;
    const Setting& nearest = *std::ranges::min_element(kSettings, {}, [&](const Setting& setting) {
      return edit_distance(lowercase(name), lowercase(setting.name));
    });
    if (name != nearest.name) {
      warnings.push_back(fmt::format("{} is not a setting and has no effect; did you mean {}?",
                                     name, nearest.name));
    }
  }
  return warnings;
}

std::string describe_settings() {
  std::string text;
  for (const Setting& setting : kSettings) {
    text += fmt::format("  {} = {}\n      {}\n      Takes {}.\n", setting.name,
                        or_unset(given(setting, std::getenv).text), setting.help, setting.accepted);
  }
  return text;
}

std::string settings_page() {
  std::string page =
      "# Settings\n\n"
      "<!-- Written by `oshinfo --settings-page` from the table in src/core/config/settings.cpp. "
      "-->\n\n"
      "Settings are environment variables that change how pgas behaves. No job needs any of them.\n"
      "`oshinfo` shows their present values, and [Terms](openshmem.md#terms) defines the words "
      "here.\n\n"
      "Letter case and spaces around a value do not matter. A bad value stops the job, and an\n"
      "unknown name that starts with `PGAS_` gets a warning. Each `SHMEM_` name also has a\n"
      "deprecated form that starts with `SMA_`, which counts only if the `SHMEM_` name is "
      "unset.\n\n"
      "| Name | Default | Takes | Meaning |\n|---|---|---|---|\n";
  for (const Setting& setting : kSettings) {
    page += fmt::format("| `{}` | {} | {} | {} |\n", setting.name, or_unset(setting.default_text),
                        setting.accepted, setting.help);
  }
  return page;
}

}  // namespace pgas
