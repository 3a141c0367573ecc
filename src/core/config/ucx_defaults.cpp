#include "core/config/ucx_defaults.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "core/config/values.hpp"
#include "core/config/variable.hpp"

namespace pgas {

UcxChoices::UcxChoices() {
  for (const std::string& variable : variables_starting_with({"UCX_"})) {
    chosen_.emplace(name_in(variable));
  }
  for (const char* directory : std::initializer_list<const char*>{
           "/etc/ucx", PGAS_UCX_PREFIX "/etc/ucx", PGAS_UCX_PREFIX "/etc", std::getenv("HOME"),
           std::getenv("UCX_CONFIG_DIR"), "."}) {
    if (directory == nullptr) continue;
    std::ifstream file(std::filesystem::path(directory) / "ucx.conf");
    for (std::string line; std::getline(file, line);) {
      chosen_.emplace(trimmed(std::string_view(line).substr(0, line.find_first_of("=:"))));
    }
  }
}

std::vector<std::string> UcxChoices::unless_chosen(std::vector<std::string> defaults) const {
  std::erase_if(defaults, [&](const std::string& variable) { return has(name_in(variable)); });
  return defaults;
}

}  // namespace pgas
