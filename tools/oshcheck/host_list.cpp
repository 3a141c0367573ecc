#include "oshcheck/host_list.hpp"

#include <fmt/format.h>

#include <vector>

namespace pgas::oshcheck {
namespace {

constexpr size_t kMostRanges = 12;
constexpr size_t kMostDigits = 9;
constexpr const char* kDigits = "0123456789";

// Names that differ only in a number, which counts up. A name with no number is a range of its own.
struct Range {
  // The number is the last before any domain.
  static Range of(const std::string& name) {
    const size_t last = name.find_last_of(kDigits, name.find('.'));
    const size_t start = name.find_last_not_of(kDigits, last) + 1;
    if (last == std::string::npos || last - start >= kMostDigits) return {name, "", "", ""};
    const std::string number = name.substr(start, last + 1 - start);
    return {name.substr(0, start), number, number, name.substr(last + 1)};
  }

  bool is_like(const Range& other) const {
    return !first.empty() && !other.first.empty() && prefix == other.prefix &&
           suffix == other.suffix;
  }
  bool is_followed_by(const Range& other) const {
    return is_like(other) && other.first == fmt::format("{:0{}}", std::stoi(last) + 1, last.size());
  }

  std::string prefix;
  std::string first;
  std::string last;
  std::string suffix;
};

}  // namespace

std::string host_list(std::span<const std::string> names) {
  std::vector<Range> ranges;
  for (; !names.empty(); names = names.subspan(1)) {
    Range next = Range::of(names.front());
    if (!ranges.empty() && ranges.back().is_followed_by(next)) {
      ranges.back().last = next.last;
    } else if (ranges.size() < kMostRanges) {
      ranges.push_back(std::move(next));
    } else {
      break;
    }
  }
  std::vector<std::string> words;
  for (auto range = ranges.begin(); range != ranges.end();) {
    const Range& head = *range;
    std::vector<std::string> numbers;
    do {
      numbers.push_back(range->first == range->last
                            ? range->first
                            : fmt::format("{}-{}", range->first, range->last));
      ++range;
    } while (range != ranges.end() && head.is_like(*range));
    words.push_back(
        numbers.size() == 1 && head.first == head.last
            ? head.prefix + head.first + head.suffix
            : fmt::format("{}[{}]{}", head.prefix, fmt::join(numbers, ","), head.suffix));
  }
  return fmt::format("{}{}", fmt::join(words, ","),
                     names.empty() ? "" : fmt::format(" and {} more", names.size()));
}

}  // namespace pgas::oshcheck
