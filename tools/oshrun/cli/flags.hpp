#pragma once

#include <string_view>

#include "oshrun/cli/options.hpp"
#include "oshrun/cli/words.hpp"

namespace pgas::oshrun {

// Applies a flag, as the user has spelt it, and takes its values from `input`. A flag for one
// program applies to the last of `options.programs`. Throws on a bad flag or value.
void apply_flag(std::string_view spelling, Words& input, Options& options);

}  // namespace pgas::oshrun
