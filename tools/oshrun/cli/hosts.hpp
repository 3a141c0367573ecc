#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace pgas::oshrun {

struct Host {
  std::string name;
  std::string user;  // Empty for whoever runs oshrun.
  int slots = 1;
  std::optional<int> max_slots;

  // The host in the form that ssh takes.
  std::string login() const { return user.empty() ? name : user + "@" + name; }
};

// Hosts in the order of their first mention. A further mention adds its slots.
class HostList {
 public:
  // "a,b:4", as --host takes it.
  void add_list(std::string_view list);
  void add_file(const std::string& path);
  // One host of a scheduler's list.
  void add_slots(std::string_view name, std::string_view slots);

  const std::vector<Host>& hosts() const noexcept { return hosts_; }

 private:
  enum class Source { kNone, kList, kFile };

  void come_from(Source source);
  void add(Host host);

  std::vector<Host> hosts_;
  std::unordered_map<std::string, size_t> positions_;
  Source source_ = Source::kNone;
};

// Throws unless the file is plain text. `what` says what it is, as in "hostfile".
std::string read_list_of_hosts(const std::string& path, std::string_view what);

std::string this_host();

// Judges by the name alone: looking up thousands of names would hold up every start.
bool is_this_host(std::string_view name);

// Whether two names are equal but for letter case, or for a domain that only one of them has.
bool same_host(std::string_view one, std::string_view other);

std::vector<std::string_view> split(std::string_view text, char separator);

}  // namespace pgas::oshrun
