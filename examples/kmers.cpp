// Counts the k-mers of a FASTA file: each run of K bases within a sequence, on the given strand.
// Prints each with its count, in order.
//
// Every PE reads a share of the lines, and counts in a pgas::map the k-mers that end in its share.
//
//   oshc++ -std=c++20 -O3 kmers.cpp -o kmers && oshrun ./kmers genome.fa 21
#include <algorithm>
#include <cctype>
#include <cstdint>
#include <pgas/pgas.hpp>
#include <string>
#include <string_view>

#include "report.hpp"
#include "text.hpp"

namespace {

constexpr size_t kDefaultLength = 21;
// These stand among the bases, and no k-mer includes one.
constexpr char kHeader = '>', kUncertain = 'N', kBad = '?';

size_t parse_length(const std::string& text) {
  const size_t k = parse_whole(text).value_or(0);
  if (k < 1 || k > 1000) fail("K must be a whole number from 1 to 1000, not '" + text + "'");
  return k;
}

char base_of(char letter) {
  const auto upper = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  if (std::string_view("ACGT").find(upper) != std::string_view::npos) return upper;
  if (upper == 'U') return 'T';
  return std::string_view("NRYKMSWBDHV").find(upper) != std::string_view::npos ? kUncertain : kBad;
}

// Collective. Returns this PE's share of the bases. Only a PE that is `strict` refuses a line.
std::string read_share(const std::string& file, bool strict, bool needs_header) {
  std::string bases;
  read_lines(file, [&](const pgas::line& line) {
    const std::string_view text = trimmed(line.text);
    if (text.empty() || text.starts_with(';')) return;
    if (text.starts_with('>')) return bases.push_back(kHeader);
    if (strict && needs_header && bases.empty()) {
      line.refuse(text, "is not a FASTA header (expected '>' and a name, in ASCII or UTF-8)");
    }
    for (const char letter : text) {
      if (letter == ' ' || letter == '\t') continue;
      bases += base_of(letter);
      if (strict && bases.back() == kBad) {
        line.refuse({&letter, 1},
                    "is not a base (expected A, C, G, T, U, or an IUPAC code such as N)");
      }
    }
  });
  return bases;
}

// Collective. Returns this PE's share, or ends the job at the file's first bad line. Only PE 0
// knows at once that its bad line is the first, so another PE reads its share again to name one.
std::string read_fasta(const std::string& file) {
  const pgas::team world = pgas::team::world();
  std::string bases = read_share(file, /*strict=*/world.rank() == 0, /*needs_header=*/true);
  if (world.reduce(bases.size()) == 0) fail(file + " holds no FASTA record");

  const bool needs_header = world.exclusive_scan(bases.size()) == 0 && !bases.empty();
  const bool is_bad = (needs_header && bases[0] != kHeader) || bases.find(kBad) != bases.npos;
  const int first_bad = world.reduce(is_bad ? world.rank() : world.size(), std::ranges::min);
  if (first_bad != world.size()) read_share(file, world.rank() == first_bad, needs_header);
  return bases;
}

// Collective. Returns the `count` bases before this PE's share, which may be from several shares.
std::string bases_before(std::string_view share, size_t count) {
  const auto tail = [count](std::string_view bases) {
    return std::string(bases.substr(bases.size() - std::min(bases.size(), count)));
  };
  const auto join = [&](const std::string& a, const std::string& b) { return tail(a + b); };
  return pgas::team::world().exclusive_scan(tail(share), "", join);
}

}  // namespace

int main(int argc, char** argv) {
  const pgas::job job;
  if (argc != 2 && argc != 3) fail("usage: kmers FASTA_FILE [K]");
  const size_t k = argc == 3 ? parse_length(argv[2]) : kDefaultLength;

  std::string bases = read_fasta(argv[1]);
  bases.insert(0, bases_before(bases, k - 1));

  pgas::map<std::string, uint64_t> counts;
  for (size_t end = 1, run = 0; end <= bases.size(); end++) {
    run = bases[end - 1] == kHeader || bases[end - 1] == kUncertain ? 0 : run + 1;
    if (run >= k) counts.update({&bases[end - k], k}, [](uint64_t& count) { ++count; });
  }
  print_sorted(counts, "counted " + std::to_string(counts.size()) + " different " +
                           std::to_string(k) + "-mers");
}
