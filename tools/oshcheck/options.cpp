#include "oshcheck/options.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/error.hpp"

namespace pgas::oshcheck {
namespace {

struct Number {
  std::string_view name;
  double Options::*field;
  double least;
};

constexpr double kMost = 1e6;
constexpr std::array<Number, 3> kNumbers{{{"--seconds", &Options::seconds, 0.001},
                                          {"--slow-factor", &Options::slow_factor, 1},
                                          {"--timeout", &Options::timeout, 1}}};

double value_of(const Number& option, const char* text) {
  char* end = nullptr;
  const double value = std::strtod(text, &end);
  if (*end == '\0' && value >= option.least && value <= kMost) return value;
  throw Error("{} takes a number from {:g} to {:.0f}, and not {:?}", option.name, option.least,
              kMost, std::string_view(text));
}

}  // namespace

Options Options::parse(std::span<char* const> arguments) {
  Options options;
  for (auto next = arguments.begin(); next != arguments.end();) {
    const std::string_view word = *next++;
    const std::string_view name = word.substr(0, word.find('='));
    const auto* number = std::ranges::find(kNumbers, name, &Number::name);
    if (word == "--help" || word == "-h") {
      options.help = true;
    } else if (word == "--version") {
      options.version = true;
    } else if (number == kNumbers.end()) {
      throw Error("unknown option {:?}; see oshcheck --help", word);
    } else if (name != word) {
      options.*number->field = value_of(*number, word.data() + name.size() + 1);
    } else {
      options.*number->field = value_of(*number, next != arguments.end() ? *next++ : "");
    }
  }
  return options;
}

}  // namespace pgas::oshcheck
