// The first byte picks a setting, and the rest is its value.
#include "core/config/settings.hpp"

#include <array>

#include "target.hpp"

void try_input(const std::string& input) {
  if (input.empty()) return;
  const std::string entry = "PGAS_" + input;
  require(pgas::misspelt_settings(std::array<const char*, 2>{entry.c_str()}.data()).size() <= 1);

  int until_chosen = input[0] & 31;
  const pgas::Settings settings = pgas::read_settings(
      [&](const char*) { return until_chosen-- == 0 ? input.c_str() + 1 : nullptr; });
  require(settings.doorbells >= 1 && settings.fragment_bytes >= 1 &&
          settings.pes_per_node.value_or(1) >= 1);
}
