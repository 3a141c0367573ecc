// Counts the k-mers of a FASTA file: each run of K bases within a sequence, on the given strand.
// Prints each with its count, in order.
//
// PE 0 deals out the bases. Every PE posts each of its k-mers to the PE that owns that k-mer.
//
//   oshc++ -std=c++20 -O3 kmers.cpp -o kmers && oshrun ./kmers genome.fa 21
#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdint>
#include <iostream>
#include <map>
#include <pgas/pgas.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lines.hpp"

namespace {

using Map = std::unordered_map<std::string, uint64_t>;
using SortedCounts = std::map<std::string, uint64_t>;

constexpr size_t kDefaultLength = 21;
constexpr char kBreak = 'N';  // No k-mer spans an uncertain base, or two sequences.

size_t parse_length(std::string_view text) {
  size_t length = 0;
  const auto read = std::from_chars(text.data(), text.data() + text.size(), length);
  if (read.ptr != text.data() + text.size() || length < 1 || length > 1000) {
    throw std::runtime_error("K must be a whole number from 1 to 1000, not '" + std::string(text) +
                             "'");
  }
  return length;
}

char base_of(const Line& line, char letter) {
  const auto upper = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  const auto is_one_of = [&](std::string_view letters) {
    return letters.find(upper) != std::string_view::npos;
  };
  if (is_one_of("ACGT")) return upper;
  if (upper == 'U') return 'T';
  if (is_one_of("NRYKMSWBDHV")) return kBreak;
  line.refuse({&letter, 1}, "is not a base (expected A, C, G, T, U, or an IUPAC code such as N)");
}

// Returns all the sequences as one string of A, C, G, T and kBreak.
std::string read_fasta(const std::string& path) {
  std::string bases;
  for_each_line(path, [&](const Line& line) {
    if (line.text.starts_with(';')) return;
    if (line.text.starts_with('>')) return bases.push_back(kBreak);
    if (bases.empty()) {
      line.refuse(line.text, "is not a FASTA header (expected '>' and a name, in ASCII or UTF-8)");
    }
    for (const char letter : line.text) {
      if (letter != ' ' && letter != '\t') bases += base_of(line, letter);
    }
  });
  if (bases.empty()) throw std::runtime_error(path + " holds no FASTA record");
  return bases;
}

void for_each_kmer(std::string_view bases, size_t k, auto visit) {
  for (size_t end = 1, unbroken = 0; end <= bases.size(); end++) {
    unbroken = bases[end - 1] == kBreak ? 0 : unbroken + 1;
    if (unbroken >= k) visit(bases.substr(end - k, k));
  }
}

// Collective. Returns this PE's share of PE 0's bases, and enough more to finish its last k-mer.
std::string deal(std::string_view bases, size_t k) {
  pgas::per_pe<std::string> share;
  const auto keep = [](std::string& own, std::string piece) { own = std::move(piece); };
  const size_t each = bases.size() / pgas::n_pes() + 1;
  for (int pe = 0; pe * each < bases.size(); pe++) {
    share.post(pe, keep, bases.substr(pe * each, each + k - 1));
  }
  pgas::quiesce();
  return std::move(*share);
}

SortedCounts gather(const pgas::per_pe<Map>& counts) {
  std::vector<pgas::future<Map>> parts(pgas::n_pes());
  for (int pe = 0; pe < pgas::n_pes(); pe++) {
    parts[pe] = counts.rpc(pe, [](Map& own) -> const Map& { return own; });
  }
  SortedCounts all;
  for (auto& part : parts) {
    for (const auto& [kmer, count] : part.get()) all.emplace(kmer, count);
  }
  return all;
}

void check_and_print(const SortedCounts& counts, std::string_view bases, size_t k) {
  SortedCounts expected;
  for_each_kmer(bases, k, [&](std::string_view kmer) { ++expected[std::string(kmer)]; });
  if (counts != expected) throw std::runtime_error("WRONG: the result differs from a serial count");

  for (const auto& [kmer, count] : counts) std::cout << kmer << ' ' << count << '\n';
  if (!std::cout.flush()) throw std::runtime_error("cannot write the result");
  std::cerr << "counted " << counts.size() << " different " << k << "-mers on " << pgas::n_pes()
            << " PEs: correct\n";
}

}  // namespace

int main(int argc, char** argv) {
  const pgas::job job;  // From here on, an exception on any PE ends the job with its message.
  const bool is_reader = pgas::my_pe() == 0;
  size_t k = kDefaultLength;
  std::string bases;
  if (is_reader) {
    if (argc != 2 && argc != 3) throw std::runtime_error("usage: kmers FASTA_FILE [K]");
    if (argc == 3) k = parse_length(argv[2]);
    bases = read_fasta(argv[1]);
  }
  k = pgas::team::world().broadcast(k, 0);

  pgas::per_pe<Map> counts;
  const auto count = [](Map& own, std::string kmer) { ++own[std::move(kmer)]; };
  for_each_kmer(deal(bases, k), k, [&](std::string_view kmer) {
    const auto owner = static_cast<int>(std::hash<std::string_view>{}(kmer) % pgas::n_pes());
    counts.post(owner, count, kmer);
  });
  pgas::quiesce();

  if (is_reader) check_and_print(gather(counts), bases, k);
}
