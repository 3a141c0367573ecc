#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pgas {

enum class TransportChoice { kAuto, kVerbs, kUcx, kOfi };
enum class AtomicsChoice { kAuto, kNic, kCpu };
enum class AutoSwitch { kAuto, kYes, kNo };
enum class RaceChoice { kNo, kYes, kContinue };

struct ShuffleChoice {
  bool wanted = false;
  std::optional<int> seed;
};

// One field for each row of the table in settings.cpp, which holds the defaults.
struct Settings {
  bool print_version{};
  bool print_info{};
  bool debug{};
  std::optional<size_t> symmetric_size;
  bool map_globals{};
  bool huge_pages{};
  TransportChoice transport{};
  std::optional<int> pes_per_node;
  AtomicsChoice atomics{};
  int workers{};
  std::optional<int> max_connections;
  size_t register_from{};
  std::string verbs_device;
  size_t verbs_receives{};
  AutoSwitch verbs_ordered_writes{};
  AutoSwitch verbs_relaxed_ordering{};
  std::optional<int> verbs_service_level;
  std::optional<int> verbs_traffic_class;
  int verbs_connect_seconds{};
  std::optional<std::string> pmi_library;
  std::optional<size_t> mailbox_bytes;
  size_t eager_limit{};
  size_t doorbells{};
  size_t fragment_bytes{};
  size_t backlog_bytes{};
  bool check{};
  RaceChoice race{};
  size_t race_history_bytes{};
  ShuffleChoice shuffle;
  std::optional<std::string> profile;
  std::optional<std::string> trace;
};

// Looks a variable up, as getenv does.
using Environment = std::function<const char*(const char*)>;

// Throws on a bad value, with the name, the value and what is accepted.
Settings read_settings(const Environment& environment);
Settings read_settings();

// A warning for each PGAS_ name among the "NAME=value" entries that is no setting.
std::vector<std::string> misspelt_settings(const char* const* entries);

// Each setting with its present value and its help, for a terminal.
std::string describe_settings();

// The manual's page on settings.
std::string settings_page();

}  // namespace pgas
