#include "core/config/variable.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <list>
#include <mutex>
#include <set>
#include <string_view>

namespace pgas {
namespace {

// Nothing is freed, as another thread may hold any string or list that was ever in `environ`. Equal
// ones are shared, so that a loop of init and finalize keeps no more than its first round did.
struct Kept {
  std::mutex mutex;
  std::set<std::string> assignments;
  std::list<std::vector<char*>> lists;
};

}  // namespace

std::string value_of(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

void export_variables(const std::vector<std::string>& assignments) {
  static Kept& kept = *new Kept;
  const std::lock_guard lock(kept.mutex);
  std::vector<char*> list;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    list.push_back(*entry);
  }
  for (const std::string& assignment : assignments) {
    const std::string_view name = name_in(assignment);
    std::erase_if(list, [&](const char* entry) { return name_in(entry) == name; });
    if (name == assignment) continue;
    list.push_back(const_cast<char*>(kept.assignments.insert(assignment).first->c_str()));
  }
  list.push_back(nullptr);
  auto same = std::ranges::find(kept.lists, list);
  if (same == kept.lists.end()) same = kept.lists.insert(same, std::move(list));
  std::atomic_ref(environ).store(same->data());
}

std::vector<std::string> variables_starting_with(std::initializer_list<std::string_view> prefixes) {
  std::vector<std::string> found;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (std::ranges::any_of(prefixes, [&](auto prefix) { return text.starts_with(prefix); })) {
      found.emplace_back(text);
    }
  }
  return found;
}

ScopedVariables::ScopedVariables(const std::vector<std::string>& assignments) {
  for (const std::string& assignment : assignments) {
    const std::string name(name_in(assignment));
    const char* previous = std::getenv(name.c_str());
    undoing_.push_back(previous != nullptr ? name + "=" + previous : name);
  }
  export_variables(assignments);
}

ScopedVariables::~ScopedVariables() { export_variables(undoing_); }

}  // namespace pgas
