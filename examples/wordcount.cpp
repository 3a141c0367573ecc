// Counts the words of any file in a hash table that is spread over the PEs. Prints the same as
//
//   export LC_ALL=C; tr -s '[:space:]' '\n' <FILE | sed '/^$/d' | sort | uniq -c
//
// Three rounds of active messages do the work: PE 0 deals out the text; every PE sends each of its
// words to the PE that owns the word; and the owners report their counts to PE 0.
//
//   oshc++ -std=c++20 -O3 wordcount.cpp -o wordcount && oshrun ./wordcount FILE
#include <pgas/am.h>

#include <cstdint>
#include <iomanip>
#include <iostream>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>

#include "common.hpp"

namespace {

constexpr std::string_view kSpaces = " \t\n\v\f\r";

using Table = std::unordered_map<std::string, uint64_t>;
using SortedCounts = std::map<std::string, uint64_t>;

void require(pgas_status status) {
  if (status != PGAS_OK) throw std::runtime_error(pgas_status_text(status));
}

std::string payload_of(const pgas_message* message) {
  return {static_cast<const char*>(message->payload), message->bytes};
}

// Collective. Returns this PE's share of PE 0's text.
std::string deal(pgas_channel channel, std::string_view text) {
  const pgas_handler keep = [](const pgas_message* message, void* share) {
    *static_cast<std::string*>(share) = payload_of(message);
  };
  std::string share;
  int id = 0;
  require(pgas_am_register(channel, keep, nullptr, &share, &id));

  const int npes = shmem_n_pes();
  for (int pe = 0; !text.empty(); pe++) {
    // A share runs on to the next space, so that no word is cut in two.
    const auto piece = text.substr(0, text.find_first_of(kSpaces, text.size() / (npes - pe)));
    require(pgas_am_send(channel, pe, id, nullptr, 0, piece.data(), piece.size()));
    text.remove_prefix(piece.size());
  }
  require(pgas_am_barrier(channel));
  return share;
}

// Collective. Returns the counts, over all shares, of the words that this PE owns.
Table count_words(pgas_channel channel, const std::string& share) {
  // A channel's handlers run one at a time, so the table needs no lock.
  const pgas_handler count = [](const pgas_message* message, void* table) {
    ++(*static_cast<Table*>(table))[payload_of(message)];
  };
  Table table;
  int id = 0;
  require(pgas_am_register(channel, count, nullptr, &table, &id));

  std::istringstream words(share);
  for (std::string word; words >> word;) {
    const auto owner = static_cast<int>(std::hash<std::string>{}(word) % shmem_n_pes());
    require(pgas_am_send(channel, owner, id, nullptr, 0, word.data(), word.size()));
  }
  require(pgas_am_barrier(channel));
  return table;
}

// Collective. Returns all the tables on PE 0, and nothing elsewhere.
SortedCounts gather(pgas_channel channel, const Table& table) {
  const pgas_handler record = [](const pgas_message* message, void* counts) {
    const uint64_t count = *static_cast<const uint64_t*>(message->header);
    static_cast<SortedCounts*>(counts)->emplace(payload_of(message), count);
  };
  SortedCounts counts;
  int id = 0;
  require(pgas_am_register(channel, record, nullptr, &counts, &id));

  for (const auto& [word, count] : table) {
    require(pgas_am_send(channel, 0, id, &count, sizeof count, word.data(), word.size()));
  }
  require(pgas_am_barrier(channel));
  return counts;
}

void check_and_print(const SortedCounts& counts, const std::string& text) {
  SortedCounts expected;
  std::istringstream words(text);
  for (std::string word; words >> word;) ++expected[word];
  if (counts != expected) throw std::runtime_error("WRONG: the result differs from a serial count");

  for (const auto& [word, count] : counts)
    std::cout << std::setw(7) << count << ' ' << word << '\n';
  if (!std::cout.flush()) throw std::runtime_error("cannot write the result");
  std::cerr << "counted " << counts.size() << " different words on " << shmem_n_pes()
            << " PEs: correct\n";
}

void run(int argc, char** argv) {
  const bool is_reader = shmem_my_pe() == 0;
  if (is_reader && argc != 2) throw std::runtime_error("expected one argument: a text file");
  const std::string text = is_reader ? read_file(argv[1]) : "";

  // Words are small and nobody waits for an answer, so they may as well travel in batches.
  pgas_channel channel = nullptr;
  require(pgas_channel_open(SHMEM_TEAM_WORLD, PGAS_CHANNEL_BATCH, &channel));
  const std::string share = deal(channel, text);
  const Table table = count_words(channel, share);
  const SortedCounts counts = gather(channel, table);
  require(pgas_channel_close(&channel));

  if (is_reader) check_and_print(counts, text);
}

}  // namespace

int main(int argc, char** argv) {
  run_job("wordcount", [&] { run(argc, argv); });
}
