#include "oshrun/cli/hosts.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <sstream>

#include "bootstrap/local/control_block.hpp"
#include "core/bytes.hpp"
#include "core/config/values.hpp"
#include "core/error.hpp"
#include "core/os/ip.hpp"
#include "oshrun/local/spawn.hpp"

namespace pgas::oshrun {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr size_t kLargestHostfile = 64 * kMiB;

// Names go on the command lines of launchers and of ssh, where no other character is harmless.
bool is_plain_name(std::string_view name) {
  return !name.empty() && name[0] != '-' && name[0] != '.' &&
         lowercase(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") ==
             std::string::npos;
}

std::string parse_user(std::string_view text) {
  if (!is_plain_name(text)) throw Error("{:?} is not a user name", text);
  return std::string(text);
}

int parse_slots(std::string_view text) {
  const int slots = parse_integer(text).value_or(0);
  if (slots < 1 || slots > kMaxHostPes) {
    throw Error("{:?} is not a number of slots from 1 to {}", text, kMaxHostPes);
  }
  return slots;
}

// One mention of a host: [USER@]NAME[:SLOTS], and in a hostfile then KEY=VALUE...
class Mention {
 public:
  explicit Mention(std::string_view word) {
    if (const size_t at = word.find('@'); at != std::string_view::npos) {
      host_.user = parse_user(word.substr(0, at));
      word.remove_prefix(at + 1);
    }
    if (std::ranges::count(word, ':') > 1) {
      throw Error("{:?} has several colons; give a host with an IPv6 address by its name", word);
    }
    const size_t colon = word.find(':');
    host_.name = word.substr(0, colon);
    if (!is_plain_name(host_.name) || parse_integer(host_.name)) {
      throw Error("{:?} is not a host name", host_.name);
    }
    if (colon != std::string_view::npos) slots_ = parse_slots(word.substr(colon + 1));
  }

  void set(std::string_view field) {
    const size_t equals = field.find('=');
    std::string key = equals == std::string_view::npos ? "" : lowercase(field.substr(0, equals));
    std::ranges::replace(key, '-', '_');
    const std::string_view value = field.substr(equals + 1);
    if (key == "slots" || key == "cpu" || key == "count") {
      if (slots_) throw Error("the slots of {} are given twice", host_.name);
      slots_ = parse_slots(value);
    } else if (key == "max_slots") {
      host_.max_slots = parse_slots(value);
    } else if (key == "user" || key == "username") {
      host_.user = parse_user(value);
    } else if (key == "binding" || key == "ifhn") {
      fmt::print(stderr, "oshrun: warning: ignoring {:?} of host {}\n", field, host_.name);
    } else {
      throw Error("{:?} is not slots=N, max_slots=N or user=NAME", field);
    }
  }

  Host host() const {
    Host host = host_;
    host.slots = slots_.value_or(host.max_slots.value_or(1));
    if (host.slots > host.max_slots.value_or(INT_MAX)) {
      throw Error("{} has more slots than its max_slots", host.name);
    }
    return host;
  }

 private:
  Host host_;
  std::optional<int> slots_;
};

// Spaces around an equals sign or a colon do not separate words.
std::vector<std::string> words_of(std::string_view line) {
  std::istringstream stream(std::string(line.substr(0, std::min(line.find('#'), line.find("//")))));
  const auto joins = [](char letter) { return letter == '=' || letter == ':'; };
  std::vector<std::string> words;
  for (std::string word; stream >> word;) {
    if (words.empty() || !(joins(words.back().back()) || joins(word.front()))) words.emplace_back();
    words.back() += word;
  }
  return words;
}

}  // namespace

std::string read_list_of_hosts(const std::string& path, std::string_view what) {
  const std::string action = fmt::format("read the {} {:?}", what, path);
  const File file = File::adopt(open(path.c_str(), O_RDONLY | O_CLOEXEC), action);
  std::string text;
  for (errno = 0; read_more(file.get(), text);) {
    if (text.size() > kLargestHostfile || text.find('\0') != std::string::npos) {
      throw Error("{} is not a {} in plain text (ASCII or UTF-8)", path, what);
    }
  }
  if (errno != 0) throw_errno(action);
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  return text;
}

// mpirun treats --host as a filter on --hostfile, so adding up the two would surprise its users.
void HostList::come_from(Source source) {
  if (const Source before = std::exchange(source_, source);
      before != Source::kNone && before != source) {
    throw Error("give either --host or --hostfile, not both");
  }
}

void HostList::add_slots(std::string_view name, std::string_view slots) {
  add(Mention(fmt::format("{}:{}", name, slots)).host());
}

void HostList::add_list(std::string_view list) {
  come_from(Source::kList);
  try {
    for (const std::string_view word : split(list, ',')) add(Mention(trimmed(word)).host());
  } catch (const Error& error) {
    throw Error("--host: {}", error.what());
  }
}

void HostList::add_file(const std::string& path) {
  come_from(Source::kFile);
  const std::string text = read_list_of_hosts(path, "hostfile");
  bool has_host = false;
  int number = 0;
  for (std::string_view line : split(text, '\n')) {
    ++number;
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    const std::vector<std::string> words = words_of(line);
    if (words.empty()) continue;
    try {
      Mention mention(words[0]);
      for (size_t i = 1; i < words.size(); ++i) mention.set(words[i]);
      add(mention.host());
    } catch (const Error& error) {
      throw Error("{}:{}: {}", path, number, error.what());
    }
    has_host = true;
  }
  if (!has_host) throw Error("{} names no host", path);
}

void HostList::add(Host host) {
  if (is_this_host(host.name)) host.name = this_host();
  const auto [position, is_new] = positions_.try_emplace(lowercase(host.name), hosts_.size());
  if (is_new) return hosts_.push_back(std::move(host));

  Host& known = hosts_[position->second];
  if (known.user != host.user) throw Error("{} was named before with another user", host.name);
  known.slots += host.slots;
  if (known.max_slots && host.max_slots) {
    *known.max_slots += *host.max_slots;
  } else {
    known.max_slots = std::max(known.max_slots, host.max_slots);
  }
}

std::string this_host() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  checked(gethostname(name.data(), name.size()), "read this host's name");
  return name.data();
}

bool is_this_host(std::string_view name) {
  const std::string lower = lowercase(name);
  if (sockaddr_in address{AF_INET, 0, {}, {}};
      inet_pton(AF_INET, lower.c_str(), &address.sin_addr) == 1) {
    return is_own_address(*IpAddress::of(reinterpret_cast<const sockaddr*>(&address)));
  }
  // A name that is longer than ours may belong to a host of the same name in another domain.
  const std::string own = this_host();
  return lower == "localhost" || (lower.size() <= own.size() && same_host(lower, own));
}

bool same_host(std::string_view one, std::string_view other) {
  if (one.size() < other.size()) std::swap(one, other);
  if (other.find('.') == std::string_view::npos) one = one.substr(0, one.find('.'));
  return lowercase(one) == lowercase(other);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

}  // namespace pgas::oshrun
