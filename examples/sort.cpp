// Sorts a file of numbers, one to a line, by sample sort. Prints them as they were written.
//
// PE 0 reads the file. Every PE sorts a share of it; samples of the shares divide the values into
// one range per PE; then each PE fetches its range from all the shares and merges it.
//
//   oshc++ -std=c++20 -O3 sort.cpp -o sort && oshrun ./sort numbers.txt
#include <shmem.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <pgas/pgas.hpp>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "common.hpp"
#include "text.hpp"

namespace {

struct Number {
  long double value;  // Unlike a double, it holds any 64-bit integer exactly.
  size_t position;    // In the input. It breaks ties, so equal values still spread over the PEs.

  bool operator==(const Number&) const = default;
  bool operator<(const Number& other) const {
    return value != other.value ? value < other.value : position < other.position;
  }
};

struct Input {
  std::vector<Number> numbers;
  std::vector<std::string> spellings;
};

Input read_input(const std::string& path, const pgas::team& reader) {
  Input input;
  const auto parse = [&](const pgas::line& line) {
    const std::string text(trimmed(line.text));
    if (text.empty()) return;
    char* end = nullptr;
    const long double value = std::strtold(text.c_str(), &end);
    if (end != text.c_str() + text.size() || !std::isfinite(value)) {
      line.refuse(text,
                  "is not a number (write one to a line, like -12, 3.5 or 1e9, in ASCII or UTF-8)");
    }
    input.numbers.push_back({value, input.numbers.size()});
    input.spellings.push_back(text);
  };
  pgas::for_each_line(path, parse, reader);
  return input;
}

// Collective. The blocks last until shmem_finalize.
template <class T>
std::span<T> symmetric_array(size_t count) {
  void* block = shmem_align(alignof(std::max_align_t), count * sizeof(T));
  if (block == nullptr) throw std::runtime_error("the symmetric heap is too small for this file");
  return {static_cast<T*>(block), count};
}

// Collective. Returns npes - 1 values that cut all the sorted shares into ranges of similar size.
std::vector<Number> choose_splitters(std::span<const Number> share) {
  const size_t npes = shmem_n_pes();
  const auto mine = symmetric_array<Number>(npes);
  const auto samples = symmetric_array<Number>(npes * npes);
  for (size_t i = 0; i < npes; i++) {
    mine[i] = share.empty() ? Number{} : share[i * share.size() / npes];
  }
  shmem_fcollectmem(SHMEM_TEAM_WORLD, samples.data(), mine.data(), mine.size_bytes());
  std::sort(samples.begin(), samples.end());

  std::vector<Number> splitters;
  for (size_t pe = 1; pe < npes; pe++) splitters.push_back(samples[pe * npes + npes / 2]);
  return splitters;
}

// Collective. Sorts PE 0's copy of the symmetric array `all`.
void sample_sort(std::span<Number> all) {
  const int me = shmem_my_pe();
  const int npes = shmem_n_pes();
  const size_t first = all.size() * me / npes;
  const size_t count = all.size() * (me + 1) / npes - first;
  const auto share = symmetric_array<Number>(all.size() / npes + 1).first(count);
  shmem_getmem(share.data(), all.data() + first, share.size_bytes(), 0);
  std::sort(share.begin(), share.end());

  // PE p's range is share[cuts[p]] up to share[cuts[p + 1]].
  const std::vector<Number> splitters = choose_splitters(share);
  const auto cuts = symmetric_array<size_t>(npes + 1);
  cuts.front() = 0;
  for (int pe = 1; pe < npes; pe++) {
    cuts[pe] = std::lower_bound(share.begin(), share.end(), splitters[pe - 1]) - share.begin();
  }
  cuts.back() = share.size();
  shmem_barrier_all();

  std::vector<Number> range;
  size_t smaller = 0;
  for (int pe = 0; pe < npes; pe++) {
    const size_t begin = shmem_size_g(&cuts[me], pe);
    const size_t length = shmem_size_g(&cuts[me + 1], pe) - begin;
    range.resize(range.size() + length);
    const auto piece = std::span(range).last(length);
    shmem_getmem(piece.data(), share.data() + begin, piece.size_bytes(), pe);
    std::inplace_merge(range.data(), piece.data(), piece.data() + length);
    smaller += begin;
  }
  shmem_putmem(all.data() + smaller, range.data(), range.size() * sizeof(Number), 0);
  shmem_barrier_all();
}

void check_and_print(std::span<const Number> sorted, Input& input) {
  std::sort(input.numbers.begin(), input.numbers.end());
  if (!std::ranges::equal(sorted, input.numbers)) {
    throw std::runtime_error("WRONG: the result differs from a serial sort");
  }
  for (const Number& number : sorted) std::cout << input.spellings[number.position] << '\n';
  if (!std::cout.flush()) throw std::runtime_error("cannot write the result");
  std::cerr << "sorted " << sorted.size() << " numbers on " << shmem_n_pes() << " PEs: correct\n";
}

void run(int argc, char** argv) {
  const bool is_reader = shmem_my_pe() == 0;
  const pgas::job job;  // Only the reading of lines needs the C++ layer.
  const pgas::team reader = pgas::team::world().split(is_reader ? 0 : -1);
  static size_t count;
  Input input;
  if (is_reader) {
    if (argc != 2) throw std::runtime_error("expected one argument: a file of numbers");
    input = read_input(argv[1], reader);
    count = input.numbers.size();
  }
  shmem_barrier_all();

  const size_t total = shmem_size_g(&count, 0);
  // One more, because an allocation of no bytes is null.
  const auto all = symmetric_array<Number>(total + 1).first(total);
  std::ranges::copy(input.numbers, all.begin());
  shmem_barrier_all();

  sample_sort(all);
  if (is_reader) check_and_print(all, input);
}

}  // namespace

int main(int argc, char** argv) {
  run_job("sort", [&] { run(argc, argv); });
}
