// Reads a text file by lines, however it was saved.
#pragma once

#include <algorithm>
#include <cctype>
#include <stdexcept>
#include <string>
#include <string_view>

#include "common.hpp"

struct Line {
  const std::string& path;
  size_t number;
  std::string_view text;

  // Throws an error that shows what a terminal can of `part`, which may be long or not text at all.
  [[noreturn]] void refuse(std::string_view part, const std::string& complaint) const {
    constexpr size_t kLongest = 40;
    std::string shown(part.substr(0, kLongest));
    std::ranges::replace_if(
        shown, [](unsigned char c) { return !std::isprint(c); }, '?');
    if (part.size() > kLongest) shown += "...";
    throw std::runtime_error(path + ":" + std::to_string(number) + ": '" + shown + "' " +
                             complaint);
  }
};

inline std::string_view trimmed(std::string_view text, std::string_view blanks = " \t") {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

// Visits each Line that is not blank, without its surrounding spaces or a byte order mark.
template <class Visit>
void for_each_line(const std::string& path, Visit visit) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const std::string bytes = read_file(path);
  std::string_view rest = bytes;
  for (size_t number = 1; !rest.empty(); number++) {
    if (rest.starts_with(kByteOrderMark)) rest.remove_prefix(kByteOrderMark.size());
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(line.size());
    if (rest.starts_with('\r')) rest.remove_prefix(1);
    if (rest.starts_with('\n')) rest.remove_prefix(1);
    if (const auto text = trimmed(line); !text.empty()) visit(Line{path, number, text});
  }
}
