// Runs random programs that have no race, and checks them against a sequential model.
//
//   oshrun -n PES torture FIRST_SEED COUNT [single] [interrupted]
//
// With "single" there are no threads. With "interrupted" a timer signal comes all the time. A seed
// gives the same program for as many PEs and the same "single".
#include <sys/time.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "world.hpp"

namespace torture {
namespace {

std::atomic<long> ticks = 0;

// Without SA_RESTART, so that every system call that can be interrupted is.
void interrupt_all_the_time() {
  struct sigaction action {};
  action.sa_handler = [](int) { ++ticks; };
  sigaction(SIGALRM, &action, nullptr);
  const suseconds_t period = std::getenv("TEST_SLOW_NETWORK") != nullptr ? 10'000 : 300;
  const itimerval often{{0, period}, {0, period}};
  setitimer(ITIMER_REAL, &often, nullptr);
}

void run_program(uint64_t seed, bool single) {
  World world(seed);
  const std::array<unsigned, 3> flags{0, PGAS_CHANNEL_BATCH,
                                      single ? 0U : unsigned{PGAS_CHANNEL_THREAD}};
  pgas_channel channel = nullptr;
  int copy_handler = 0;
  world.require(
      pgas_channel_open(SHMEM_TEAM_WORLD, flags[world.below(flags.size())], &channel) == PGAS_OK &&
          pgas_am_register(channel, copy_into_chunk, nullptr, &world, &copy_handler) == PGAS_OK,
      "opening a channel");
  for (size_t phases = 2 + world.below(4); phases > 0; --phases) {
    const size_t kind = world.below(6);
    if (kind < 3)
      run_transfers(world, channel, copy_handler, single ? 1 : 1 + static_cast<int>(kind));
    if (kind == 3 || kind == 4) run_collectives(world);
    if (kind == 5) world.move_heap();
    world.compare_with_model(kind < 3   ? "memory after transfers"
                             : kind < 5 ? "memory after collectives"
                                        : "memory after allocation");
  }
  pgas_channel_close(&channel);
}

}  // namespace
}  // namespace torture

int main(int argc, char** argv) {
  using namespace torture;
  if (argc < 3)
    return std::fputs("usage: torture FIRST_SEED COUNT [single] [interrupted]\n", stderr), 2;
  const auto has = [&](std::string_view word) {
    return std::count(argv + 3, argv + argc, word) != 0;
  };
  const uint64_t first = std::strtoull(argv[1], nullptr, 10);
  const uint64_t count = std::strtoull(argv[2], nullptr, 10);

  if (has("interrupted")) interrupt_all_the_time();
  shmem_init_thread(has("single") ? SHMEM_THREAD_SINGLE : SHMEM_THREAD_MULTIPLE, nullptr);
  for (uint64_t seed = first; seed < first + count; ++seed) {
    // After a crash or a hang, the last of these names the seed.
    if (shmem_my_pe() == 0) std::printf("seed %llu\n", static_cast<unsigned long long>(seed));
    std::fflush(stdout);
    run_program(seed, has("single"));
  }
  shmem_finalize();
  return has("interrupted") && ticks == 0 ? 1 : 0;
}
