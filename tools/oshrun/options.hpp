#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pgas::oshrun {

enum class Binding { kShare, kCore, kNone };

struct Options {
  enum class Action { kRun, kHelp, kVersion };

  // Takes the words after the command's name. Throws on a bad one.
  static Options parse(std::span<char* const> words);

  Action action = Action::kRun;
  std::optional<int> n_pes;
  std::vector<std::pair<std::string, std::string>> variables;
  Binding binding = Binding::kShare;
  std::optional<std::chrono::duration<double>> timeout;
  bool tag_output = false;
  std::vector<char*> command;  // Ends with null, as exec wants it.
};

std::string_view usage() noexcept;

}  // namespace pgas::oshrun
