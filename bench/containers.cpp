// Times one irregular job, either on the containers or as its baseline, and checks the result.
// Prints the median of a few runs in nanoseconds for each operation, and the peak memory in KiB.
//
//   oshc++ -std=c++20 -O2 -fopenmp containers.cpp -o containers
//   oshrun -np 2 ./containers ROW pgas|baseline SIZE [TEXT_FILE]
//
// The baselines of words and pagerank are for one PE. The row "text" writes TEXT_FILE for words.
#include <sys/resource.h>

#include <chrono>
#include <cmath>
#include <fstream>
#include <iostream>
#include <map>
#include <numeric>
#include <pgas/pgas.hpp>
#include <random>
#include <unordered_map>

#include "by_hand.hpp"

namespace {

constexpr size_t kRepeats = 3;
constexpr size_t kOperationsPerElement = 4;

struct Case {
  size_t size;
  bool is_baseline;
  std::string text_file;
};

const pgas::team world = pgas::team::world();

void require(bool holds) {
  if (!holds) throw std::runtime_error("the result is wrong");
}

// Collects the times of the repeats.
class Timer {
 public:
  void time(size_t operations, auto work) {
    world.barrier();
    const auto start = std::chrono::steady_clock::now();
    work();
    pgas::quiesce();
    const std::chrono::duration<double, std::nano> spent = std::chrono::steady_clock::now() - start;
    samples_.push_back(spent.count() / static_cast<double>(operations));
  }
  double median() {
    std::ranges::sort(samples_);
    return samples_[samples_.size() / 2];
  }

 private:
  std::vector<double> samples_;
};

std::vector<size_t> random_indices(size_t size) {
  std::mt19937_64 random(pgas::my_pe());
  std::vector<size_t> indices(kOperationsPerElement * size / pgas::n_pes());
  for (size_t& index : indices) index = random() % size;
  return indices;
}

// The baselines keep their elements in an array too, but use only local(), and its fast division.
pgas::detail::Divisor block_of(size_t size) {
  return pgas::detail::Divisor((size - 1) / pgas::n_pes() + 1);
}

// ---- Arrays ----

template <class T>
void add_by_hand(pgas::array<T>& sums, const std::vector<size_t>& indices, auto& exchange) {
  const auto block = block_of(sums.size());
  T* own = sums.local().data();
  exchange.in_rounds(indices.size(), [&](size_t first, size_t last) {
    for (size_t each = first; each < last; ++each) {
      const auto [pe, offset] = block.divide(indices[each]);
      exchange.add(pe, {offset, static_cast<T>(each % 4)});
    }
    exchange.swap([&](size_t, auto records) {
      for (const auto& record : records) own[record.offset] += record.addend;
    });
  });
}

template <class T>
void add(const Case& it, Timer& timer) {
  struct Addition {
    size_t offset;
    T addend;
  };
  const std::vector indices = random_indices(it.size);
  pgas::array<T> sums(it.size);
  Exchange<Addition> exchange;
  timer.time(indices.size(), [&] {
    if (it.is_baseline) return add_by_hand(sums, indices, exchange);
    for (size_t each = 0; each < indices.size(); ++each)
      sums[indices[each]] += static_cast<T>(each % 4);
  });
  size_t expected = 0;
  for (size_t each = 0; each < indices.size(); ++each) expected += each % 4;
  require(sums.reduce() == static_cast<T>(expected * pgas::n_pes()));
}

std::vector<size_t> gather_by_hand(const pgas::array<size_t>& source,
                                   const std::vector<size_t>& indices, Exchange<size_t>& questions,
                                   Exchange<size_t>& answers) {
  const auto block = block_of(source.size());
  const size_t* own = source.local().data();
  std::vector<size_t> results(indices.size());
  std::vector<const size_t*> next_answer(pgas::n_pes());
  Exchange<size_t>::in_rounds(indices.size(), [&](size_t first, size_t last) {
    for (size_t each = first; each < last; ++each) {
      const auto [pe, offset] = block.divide(indices[each]);
      questions.add(pe, offset);
    }
    questions.swap([&](size_t pe, auto offsets) {
      for (const size_t offset : offsets) answers.add(pe, own[offset]);
    });
    answers.swap([&](size_t pe, auto values) { next_answer[pe] = values.data(); });
    for (size_t each = first; each < last; ++each) {
      results[each] = *next_answer[block.divide(indices[each]).quotient]++;
    }
  });
  return results;
}

void gather(const Case& it, Timer& timer) {
  const std::vector indices = random_indices(it.size);
  pgas::array<size_t> source(it.size);
  source.for_each([](size_t index, size_t& element) { element = index; });
  Exchange<size_t> questions;
  Exchange<size_t> answers;
  std::vector<size_t> results;
  timer.time(indices.size(), [&] {
    results = it.is_baseline ? gather_by_hand(source, indices, questions, answers)
                             : source.gather(indices).get();
  });
  require(results == indices);
}

// ---- Maps ----

using Table = pgas::detail::Table<uint64_t, long>;

struct Increment {
  uint64_t key;
  uint32_t hash;
  int step;
};

// It hashes and prefetches as the map does, so the row shows only what sending costs.
void update_by_hand(Table& table, const std::vector<size_t>& keys, Exchange<Increment>& exchange) {
  constexpr size_t kGroup = 32;
  const uint64_t pes = pgas::n_pes();
  Exchange<Increment>::in_rounds(keys.size(), [&](size_t first, size_t last) {
    for (size_t each = first; each < last; ++each) {
      const uint64_t hash = pgas::detail::hash_of(keys[each]);
      exchange.add((hash >> 32) * pes >> 32, {keys[each], static_cast<uint32_t>(hash), 1});
    }
    exchange.swap([&](size_t, std::span<Increment> records) {
      for (std::array<Table::Hint, kGroup> hints; !records.empty();) {
        const std::span group = records.first(std::min(kGroup, records.size()));
        records = records.subspan(group.size());
        for (const Increment& record : group) table.prefetch_bucket(record.hash);
        for (size_t i = 0; i < group.size(); ++i) hints[i] = table.prefetch_entry(group[i].hash);
        for (size_t i = 0; i < group.size(); ++i) {
          table.try_emplace(hints[i], group[i].key).first.second += group[i].step;
        }
      }
    });
  });
}

void update(const Case& it, Timer& timer) {
  const std::vector keys = random_indices(it.size);
  pgas::map<uint64_t, long> counts;
  Table table;
  Exchange<Increment> exchange;
  timer.time(keys.size(), [&] {
    if (it.is_baseline) return update_by_hand(table, keys, exchange);
    for (const uint64_t key : keys)
      counts.update(
          key, [](long& count, int step) { count += step; }, 1);
  });
  size_t total = 0;
  for (const auto& [key, count] : counts.local()) total += count;
  for (uint32_t place = 0; place < table.size(); ++place) total += table.entries()[place].second;
  require(world.reduce(total) == keys.size() * pgas::n_pes());
}

// By Zipf's law, with a vocabulary of a twentieth of the text. Rarer words are longer.
void write_text(const Case& it, Timer& timer) {
  timer.time(it.size, [&] {
    std::ofstream file(it.text_file);
    std::mt19937_64 random(1);
    std::uniform_real_distribution<double> exponent(0, std::log(static_cast<double>(it.size) / 20));
    for (size_t count = 1; count <= it.size; ++count) {
      const auto rank = static_cast<uint64_t>(std::exp(exponent(random)));
      std::string word;
      for (uint64_t rest = rank; rest != 0; rest /= 26) word += static_cast<char>('a' + rest % 26);
      word.append(1 + pgas::detail::mix(rank) % (2 * word.size() + 1),
                  static_cast<char>('A' + rank % 26));
      file << word << (count % 12 == 0 ? '\n' : ' ');
    }
    require(!file.flush().fail());
  });
}

void for_each_word(std::string_view text, auto visit) {
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = start;
    while (end < text.size() && text[end] != ' ' && text[end] != '\t') ++end;
    if (end != start) visit(text.substr(start, end - start));
  }
}

// Both sides read the file in the same way.
void words(const Case& it, Timer& timer) {
  pgas::map<std::string, long> counts;
  std::unordered_map<std::string, long> serial;
  const auto read = [&](auto count) {
    pgas::for_each_line(it.text_file, [&](std::string_view line) { for_each_word(line, count); });
  };
  timer.time(it.size, [&] {
    if (it.is_baseline) return read([&](std::string_view word) { ++serial[std::string(word)]; });
    read([&](std::string_view word) {
      counts.update(
          word, [](long& count, int step) { count += step; }, 1);
    });
  });
  size_t total = 0;
  for (const auto& [word, count] : counts.local()) total += count;
  for (const auto& [word, count] : serial) total += count;
  require(world.reduce(total) == it.size);
}

// ---- PageRank ----

constexpr size_t kDegree = 10;
constexpr int kIterations = 5;
constexpr double kDamping = 0.85;

// The targets of the vertices from `first` on. As on the web, a few get many of the links.
std::vector<uint32_t> links_from(size_t first, size_t count, size_t vertices) {
  std::vector<uint32_t> targets(count * kDegree);
  for (size_t each = 0; each < targets.size(); ++each) {
    const double uniform = std::ldexp(pgas::detail::mix(first * kDegree + each), -64);
    const auto popularity =
        static_cast<uint64_t>(std::pow(uniform, 3) * static_cast<double>(vertices));
    targets[each] = pgas::detail::mix(popularity) % vertices;
  }
  return targets;
}

void pagerank_with_openmp(size_t vertices, Timer& timer) {
  const std::vector targets = links_from(0, vertices, vertices);
  const double start = 1 / static_cast<double>(vertices);
  std::vector<double> rank(vertices, start);
  std::vector<double> next(vertices);
  timer.time(kIterations * kDegree * vertices, [&] {
    for (int iteration = 0; iteration < kIterations; ++iteration) {
#pragma omp parallel for num_threads(2)
      for (size_t vertex = 0; vertex < vertices; ++vertex) next[vertex] = (1 - kDamping) * start;
#pragma omp parallel for num_threads(2)
      for (size_t vertex = 0; vertex < vertices; ++vertex) {
        const double share = kDamping * rank[vertex] / kDegree;
        for (size_t link = vertex * kDegree; link < (vertex + 1) * kDegree; ++link) {
#pragma omp atomic
          next[targets[link]] += share;
        }
      }
      std::swap(rank, next);
    }
  });
  require(std::abs(std::accumulate(rank.begin(), rank.end(), 0.0) - 1) < 1e-9);
}

void pagerank(const Case& it, Timer& timer) {
  if (it.is_baseline) return pagerank_with_openmp(it.size, timer);
  pgas::array<double> rank(it.size);
  pgas::array<double> next(it.size);
  const std::vector targets = links_from(rank.global_index(0), rank.local().size(), it.size);
  const double start = 1 / static_cast<double>(it.size);
  rank.fill(start);
  timer.time(kIterations * kDegree * it.size, [&] {
    for (int iteration = 0; iteration < kIterations; ++iteration) {
      next.fill((1 - kDamping) * start);
      const std::span own = rank.local();
      for (size_t vertex = 0; vertex < own.size(); ++vertex) {
        const double share = kDamping * own[vertex] / kDegree;
        for (size_t link = vertex * kDegree; link < (vertex + 1) * kDegree; ++link)
          next[targets[link]] += share;
      }
      pgas::quiesce();
      std::swap(rank, next);
    }
  });
  require(std::abs(rank.reduce() - 1) < 1e-9);
}

}  // namespace

int main(int argc, char** argv) {
  const pgas::job job;
  const std::map<std::string_view, void (*)(const Case&, Timer&)> rows = {
      {"add_long", add<long>}, {"add_double", add<double>}, {"gather", gather},
      {"update", update},      {"text", write_text},        {"words", words},
      {"pagerank", pagerank}};
  if (argc < 4 || !rows.contains(argv[1])) {
    throw std::runtime_error("usage: containers ROW pgas|baseline SIZE [TEXT_FILE]");
  }
  const Case chosen{std::stoul(argv[3]), argv[2] == std::string_view("baseline"),
                    argc > 4 ? argv[4] : ""};
  Timer timer;
  for (size_t repeat = 0; repeat < kRepeats; ++repeat) rows.at(argv[1])(chosen, timer);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const long peak_kib = world.reduce(usage.ru_maxrss, std::ranges::max);
  if (pgas::my_pe() == 0) std::cout << timer.median() << ' ' << peak_kib << '\n';
}
