// Counts the words of text files in a pgas::map. Prints each count and its word, in order.
//
// Every PE reads a share of the lines. wordcount.cpp does the same job with the C calls.
//
//   oshc++ -std=c++20 -O3 wordfreq.cpp -o wordfreq && oshrun ./wordfreq FILE...
#include <cstdint>
#include <iomanip>
#include <iostream>
#include <pgas/pgas.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "report.hpp"

int main(int argc, char** argv) {
  const pgas::job job;
  if (argc < 2) fail("usage: wordfreq FILE...");

  pgas::map<std::string, uint64_t> counts;
  read_lines(std::vector(argv + 1, argv + argc), [&](const pgas::line& line) {
    std::istringstream words{std::string(line.text)};
    for (std::string word; words >> word;) counts.update(word, [](uint64_t& count) { ++count; });
  });

  const auto print = [](const std::string& word, uint64_t count) {
    std::cout << std::setw(7) << count << ' ' << word << '\n';
  };
  print_sorted(counts, print, "counted " + std::to_string(counts.size()) + " different words");
}
