// Values as people type them: spaces around them and letter case do not matter.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace pgas {

std::string_view trimmed(std::string_view text) noexcept;
std::string lowercase(std::string_view text);

// The standard's syntax: a number that may have a fraction, then an optional k, m, g or t, after
// which the rest is ignored. Rounds up.
std::optional<size_t> parse_size(std::string_view text);

std::optional<bool> parse_switch(std::string_view text);
std::optional<int> parse_integer(std::string_view text) noexcept;

// The integer in an environment variable.
std::optional<int> number_in(const char* variable) noexcept;

// Levenshtein distance: the fewest letters to add, drop or change to turn `from` into `to`.
size_t edit_distance(std::string_view from, std::string_view to);

}  // namespace pgas
