#include "shim.hpp"

#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <sstream>

namespace strict {
namespace {

// Never destroyed, as threads go on while the process exits.
struct Counts {
  static Counts& get() {
    static Counts& counts = *new Counts;
    return counts;
  }

  std::mutex mutex;
  std::map<std::string, long, std::less<>> values;
};

const char* variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::map<std::string, int> read_options() {
  std::map<std::string, int> options;
  std::istringstream words(variable("TEST_ADAPTER"));
  for (std::string word; std::getline(words, word, ',');) {
    const size_t at = word.find('@');
    if (at != std::string::npos && word.substr(at + 1) != variable("OSHRUN_PE")) continue;
    const size_t equals = word.find('=');
    options[word.substr(0, std::min(at, equals))] =
        equals == std::string::npos ? 1 : std::stoi(word.substr(equals + 1));
  }
  return options;
}

[[gnu::destructor]] void report() {
  if (!option("report")) return;
  const std::lock_guard lock(Counts::get().mutex);
  std::string line;
  for (const auto& [name, value] : Counts::get().values) {
    line += name + "=" + std::to_string(value) + " ";
  }
  if (!line.empty()) std::fprintf(stderr, "adapter %s: %s\n", variable("OSHRUN_PE"), line.c_str());
}

}  // namespace

void require(bool condition, const char* breach) {
  if (condition) return;
  std::fprintf(stderr, "strict adapter: %s\n", breach);
  std::abort();
}

std::optional<int> option(const std::string& name, ibv_device* device) {
  static const auto& options = *new auto(read_options());
  auto found = device != nullptr ? options.find(device->name + ("." + name)) : options.end();
  if (found == options.end()) found = options.find(name);
  return found != options.end() ? std::optional(found->second) : std::nullopt;
}

long count(const char* name, long more) {
  const std::lock_guard lock(Counts::get().mutex);
  return Counts::get().values[name] += more;
}

void note(const char* name, long value) {
  const std::lock_guard lock(Counts::get().mutex);
  Counts::get().values[name] = value;
}

}  // namespace strict

long strict_adapter_count(const char* name) { return strict::count(name, 0); }
