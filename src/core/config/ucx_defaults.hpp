// UCX's environment variables override its configuration files. So we set a default only for a
// variable that neither the user nor a system-wide ucx.conf has set.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace pgas {

class UcxChoices {
 public:
  // Reads the environment, and the files that UCX would.
  UcxChoices();

  bool has(std::string_view variable) const { return chosen_.contains(variable); }

  // Drops each entry "NAME=value" whose variable the environment or a ucx.conf already sets.
  std::vector<std::string> unless_chosen(std::vector<std::string> defaults) const;

 private:
  std::set<std::string, std::less<>> chosen_;
};

}  // namespace pgas
