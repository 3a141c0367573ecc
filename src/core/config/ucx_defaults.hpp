// UCX is tuned through the environment, which outranks its files. So a default of ours is set only
// where neither the user nor a site's ucx.conf has chosen.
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

  // Drops those of the entries "NAME=value" for which there is a choice.
  std::vector<std::string> unless_chosen(std::vector<std::string> defaults) const;

 private:
  std::set<std::string, std::less<>> chosen_;
};

}  // namespace pgas
