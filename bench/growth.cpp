// What ten times as many objects of each kind cost PE 0. A cost that is linear gives about 10.
//
//   oshrun -n 3 [--check] ./growth [COUNT]
#include <algorithm>
#include <cstdio>
#include <ctime>
#include <pgas/pgas.hpp>
#include <vector>

namespace {

pgas_channel channel;
long word;

void require(pgas_status status) {
  if (status == PGAS_OK) return;
  std::fprintf(stderr, "PE %d: %s\n", shmem_my_pe(), pgas_status_text(status));
  shmem_global_exit(1);
}

void receives_behind_another_sender(int count) {
  for (int sender = 1; sender <= 2; ++sender) {
    for (int i = 0; shmem_my_pe() == sender && i < count; ++i) {
      require(pgas_send(channel, 0, 0, nullptr, 0));
    }
    shmem_barrier_all();
  }
  for (int i = 0; shmem_my_pe() == 0 && i < 2 * count; ++i) {
    require(pgas_recv(channel, i < count ? 2 : 1, 0, 0, nullptr, 0, nullptr));
  }
}

// The newest receive is matched first, and each in a poll of its own.
void waiting_callbacks(int count) {
  if (shmem_my_pe() != 0) return;
  int runs = 0;
  const pgas_callback note = [](pgas_status, const pgas_receipt*, void* total) {
    ++*static_cast<int*>(total);
  };
  for (int tag = 0; tag < count; ++tag) {
    pgas_request request = nullptr;
    require(pgas_recv_nb(channel, 0, tag, 0, nullptr, 0, &request));
    require(pgas_on_complete(&request, note, &runs));
  }
  for (int sent = 1; sent <= count; ++sent) {
    require(pgas_send(channel, 0, count - sent, nullptr, 0));
    pgas_request none = nullptr;
    while (runs < sent) require(pgas_test(&none, nullptr));
  }
}

void dropped_futures(int count) {
  const pgas::ptr<long> remote(&word, 1);
  for (int i = 0; shmem_my_pe() == 0 && i < count; ++i) static_cast<void>(pgas::get(remote));
  pgas::quiesce();
}

void pending_calls(int count) {
  std::vector<pgas::future<int>> answers;
  for (int i = 0; shmem_my_pe() == 0 && i < count; ++i) {
    answers.push_back(pgas::rpc(1, [] { return 1; }));
  }
  for (; !answers.empty(); answers.pop_back()) answers.back().get();
}

void teams(int count) {
  for (int i = 0; i < count; ++i) {
    shmem_team_t team = SHMEM_TEAM_INVALID;
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, shmem_n_pes(), nullptr, 0, &team);
    shmem_team_destroy(team);
  }
}

void contexts(int count) {
  std::vector<shmem_ctx_t> made(count);
  for (shmem_ctx_t& context : made) shmem_ctx_create(0, &context);
  for (shmem_ctx_t context : made) shmem_ctx_destroy(context);
}

// Freeing every other block first leaves as many gaps as there can be.
template <void* (*allocate)(size_t), void (*release)(void*)>
void blocks(int count) {
  std::vector<void*> made(count);
  for (void*& block : made) block = allocate(64);
  for (int i = 0; i < count; i += 2) release(made[i]);
  for (int i = 0; i < count; i += 2) made[i] = allocate(128);
  for (void* block : made) release(block);
}

void* allocate_locally(size_t bytes) { return shmemx_local_alloc(bytes, 1); }

// CPU time, as the other PEs may share this one's core.
double least_milliseconds(void (*work)(int), int count) {
  std::vector<double> samples(3);
  for (double& sample : samples) {
    const std::clock_t start = std::clock();
    work(count);
    shmem_barrier_all();
    sample = 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  }
  return std::ranges::min(samples);
}

void compare(const char* kind, void (*work)(int), int count) {
  const double few = least_milliseconds(work, count);
  const double many = least_milliseconds(work, 10 * count);
  if (shmem_my_pe() == 0)
    std::printf("%-20s %9.2f ms %9.2f ms %7.1f\n", kind, few, many, many / few);
}

}  // namespace

int main(int argc, char** argv) {
  const pgas::job job;
  const int count = argc > 1 ? std::atoi(argv[1]) : 4000;
  if (shmem_n_pes() != 3 || count < 1) {
    std::fputs("usage: oshrun -n 3 ./growth [COUNT]\n", stderr);
    return 2;
  }
  require(pgas_channel_open(SHMEM_TEAM_WORLD, 0, &channel));
  compare("receives by source", receives_behind_another_sender, count);
  compare("waiting callbacks", waiting_callbacks, count);
  compare("dropped futures", dropped_futures, count);
  compare("pending calls", pending_calls, count);
  compare("teams", teams, count);
  compare("contexts", contexts, count);
  compare("symmetric blocks", blocks<shmem_malloc, shmem_free>, count);
  compare("local blocks", blocks<allocate_locally, shmemx_local_free>, count);
  require(pgas_channel_close(&channel));
}
