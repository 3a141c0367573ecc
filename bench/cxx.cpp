// Times the C++ interface between two PEs. Each row's floor is the same work without it: bare loads
// and stores for a ptr, and bare active messages for rpc and post.
//
//   oshc++ -std=c++20 -O2 cxx.cpp -o cxx && oshrun -np 2 ./cxx [ROW...]
#include <array>
#include <pgas/pgas.hpp>

#include "harness.h"

namespace {

constexpr long kSlots = 512;

pgas::ptr<long> words;
long* mapped_words;
volatile long sink;

pgas::per_pe<long>* totals;
long total, answer;

pgas_channel plain, batching;
int question_id, answer_id, add_id;

void require(bool holds) {
  if (!holds) throw std::runtime_error("a message was refused, lost or changed");
}

void send_word(pgas_channel channel, int id, long word) {
  require(pgas_am_send(channel, peer, id, nullptr, 0, &word, sizeof word) == PGAS_OK);
}

long word_of(const pgas_message* message) { return *static_cast<const long*>(message->payload); }

// clang-format off
REPEAT(store, words[i % kSlots] = i)
REPEAT(bare_store, mapped_words[i % kSlots] = i)
REPEAT(load, sink = words[i % kSlots])
REPEAT(bare_load, sink = mapped_words[i % kSlots])
REPEAT(fetch_add, sink = pgas::atomic_ref(words).fetch_add(1))
REPEAT(bare_fetch_add, sink = __atomic_fetch_add(mapped_words, 1, __ATOMIC_SEQ_CST))
// clang-format on

// In both kinds of round trip, PE 1 serves from within the barrier that ends the sample.
void rpc_round_trip(long count) {
  const auto successor = [](long question) { return question + 1; };
  for (long i = 0; i < count; i++) require(pgas::rpc(peer, successor, i).get() == i + 1);
}

void am_round_trip(long count) {
  for (long i = 0; i < count; i++) {
    answer = 0;
    send_word(plain, question_id, i);
    while (answer == 0) pgas_progress(plain, 0);
    require(answer == i + 1);
  }
}

// PE 0 sends the numbers below `count`, and PE 1 adds them up.
void stream(long count, long& sum, auto send, auto finish) {
  for (long i = 0; me == 0 && i < count; i++) send(i);
  finish();
  require(std::exchange(sum, 0) == (me == 1 ? count * (count - 1) / 2 : 0));
}

void post_stream(long count) {
  const auto add = [](long word) { total += word; };
  const auto send = [&](long word) { pgas::post(peer, add, word); };
  stream(count, total, send, pgas::quiesce);
}

void per_pe_stream(long count) {
  const auto add = [](long& sum, long word) { sum += word; };
  const auto send = [&](long word) { totals->post(peer, add, word); };
  stream(count, **totals, send, pgas::quiesce);
}

void am_stream(long count) {
  const auto send = [](long word) { send_word(batching, add_id, word); };
  stream(count, total, send, [] { pgas_am_barrier(batching); });
}

constexpr std::array kRows = {
    Row{"ptr_store", FIRST, store, bare_store, 0},
    Row{"ptr_load", FIRST, load, bare_load, 0},
    Row{"atomic_fetch_add", FIRST, fetch_add, bare_fetch_add, 0},
    Row{"rpc_round_trip", FIRST, rpc_round_trip, am_round_trip, 0},
    Row{"post", ALL, post_stream, am_stream, 0},
    Row{"per_pe_post", ALL, per_pe_stream, am_stream, 0},
};

int add_handler(pgas_channel channel, pgas_handler handler) {
  int id = 0;
  require(pgas_am_register(channel, handler, nullptr, nullptr, &id) == PGAS_OK);
  return id;
}

void open_bare_channels() {
  require(pgas_channel_open(SHMEM_TEAM_WORLD, 0, &plain) == PGAS_OK);
  require(pgas_channel_open(SHMEM_TEAM_WORLD, PGAS_CHANNEL_BATCH, &batching) == PGAS_OK);
  answer_id = add_handler(plain, [](const pgas_message* it, void*) { answer = word_of(it); });
  question_id = add_handler(
      plain, [](const pgas_message* it, void*) { send_word(plain, answer_id, word_of(it) + 1); });
  add_id = add_handler(batching, [](const pgas_message* it, void*) { total += word_of(it); });
}

}  // namespace

int main(int argc, char** argv) {
  start();
  {
    const pgas::job job;
    const pgas::symmetric<long> array(kSlots);
    pgas::per_pe<long> sums;
    words = array.on(peer), mapped_words = words.local(), totals = &sums;
    open_bare_channels();
    measure_rows(kRows.data(), kRows.size(), argc, argv);
  }
  shmem_finalize();
}
