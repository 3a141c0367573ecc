#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "core/error.hpp"
#include "oshrun/local/spawn.hpp"

namespace pgas::oshrun {

// Walks over the options, which take their value as the next word or after an equals sign.
class Words {
 public:
  explicit Words(std::span<char* const> words) : rest_(words) {}

  std::optional<std::string_view> next_option() {
    if (attached_) throw Error("{} takes no value", option_);
    if (rest_.empty() || rest_.front()[0] != '-') return std::nullopt;
    option_ = take();
    if (option_ == "--") {
      past_dashes_ = true;
      return std::nullopt;
    }
    if (const size_t equals = option_.find('='); equals != std::string_view::npos) {
      attached_ = option_.substr(equals + 1);
      option_ = option_.substr(0, equals);
    }
    return option_;
  }

  std::string_view value() {
    if (attached_) return *std::exchange(attached_, std::nullopt);
    if (rest_.empty()) throw Error("{} needs a value", option_);
    return take();
  }

  // For an option whose value may be left out, and so cannot be the next word.
  std::string_view value_or(std::string_view otherwise) { return attached_ ? value() : otherwise; }

  // Takes the words up to a colon that starts another part, if there is one.
  Command command() {
    Command words;
    while (!rest_.empty() && (past_dashes_ || rest_.front() != std::string_view(":"))) {
      past_dashes_ |= words.emplace_back(take()) == "--";
    }
    return words;
  }

  bool next_part() { return !rest_.empty() && !take().empty(); }

 private:
  std::string_view take() { return std::exchange(rest_, rest_.subspan(1)).front(); }

  std::span<char* const> rest_;
  std::string_view option_;
  std::optional<std::string_view> attached_;
  bool past_dashes_ = false;
};

}  // namespace pgas::oshrun
