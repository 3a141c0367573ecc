// What PEs on several hosts do with each other.
#include <pgas/am.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "scenario.h"

enum { kMostPes = 16, kLargeBytes = 300000, kIncrements = 20 };

static void put_and_get(int me, int pes) {
  static int greetings[kMostPes];
  unsigned char* block = shmem_malloc(kLargeBytes);
  static unsigned char bytes[kLargeBytes];
  memset(bytes, me + 1, sizeof bytes);
  for (int pe = 0; pe < pes; ++pe) shmem_int_p(&greetings[me], 100 * me + pe, pe);
  shmem_putmem(block, bytes, sizeof bytes, (me + 1) % pes);
  shmem_barrier_all();
  for (int pe = 0; pe < pes; ++pe) {
    REQUIRE(greetings[pe] == 100 * pe + me);
    shmem_getmem(bytes, block, sizeof bytes, (pe + 1) % pes);
    for (size_t i = 0; i < sizeof bytes; ++i) REQUIRE(bytes[i] == pe + 1);
  }
  shmem_free(block);
}

// Callers on and off the counter's host must each get tickets that nobody else has.
static void count(int pes) {
  static long counter, mine, all;
  counter = mine = 0;
  shmem_barrier_all();
  for (int i = 0; i < kIncrements; ++i) mine += shmem_long_atomic_fetch_inc(&counter, 0);
  shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &all, &mine, 1);
  const long tickets = (long)pes * kIncrements;
  REQUIRE(all == tickets * (tickets - 1) / 2);
  REQUIRE(shmem_long_atomic_fetch(&counter, 0) == tickets);
}

static void collect(int me, int pes) {
  static int mine, gathered[kMostPes], announced;
  mine = 7 * me;
  shmem_barrier_all();
  shmem_int_fcollect(SHMEM_TEAM_WORLD, gathered, &mine, 1);
  shmem_int_broadcast(SHMEM_TEAM_WORLD, &announced, &mine, 1, pes - 1);
  for (int pe = 0; pe < pes; ++pe) REQUIRE(gathered[pe] == 7 * pe);
  REQUIRE(announced == 7 * (pes - 1));
}

static void note_sender(const pgas_message* message, void* senders) {
  REQUIRE(*(const int*)message->header == message->source);
  *(int*)senders += 1 << message->source;
}

static void send_messages(int me, int pes) {
  pgas_channel channel = NULL;
  int id = 0;
  int senders = 0;
  REQUIRE(pgas_channel_open(SHMEM_TEAM_WORLD, 0, &channel) == PGAS_OK);
  REQUIRE(pgas_am_register(channel, note_sender, NULL, &senders, &id) == PGAS_OK);
  for (int pe = 0; pe < pes; ++pe) {
    REQUIRE(pgas_am_send(channel, pe, id, &me, sizeof me, NULL, 0) == PGAS_OK);
  }
  REQUIRE(pgas_am_barrier(channel) == PGAS_OK);
  REQUIRE(senders == (1 << pes) - 1);

  static unsigned char sent[kLargeBytes], received[kLargeBytes];
  const int left = (me + pes - 1) % pes;
  pgas_request request = NULL;
  memset(sent, me + 1, sizeof sent);
  REQUIRE(pgas_send_nb(channel, (me + 1) % pes, 5, sent, sizeof sent, &request) == PGAS_OK);
  REQUIRE(pgas_recv(channel, left, 5, 0, received, sizeof received, NULL) == PGAS_OK);
  REQUIRE(pgas_wait(&request, NULL) == PGAS_OK);
  for (size_t i = 0; i < sizeof received; ++i) REQUIRE(received[i] == left + 1);
  REQUIRE(pgas_channel_close(&channel) == PGAS_OK);
}

static void print_neighbours(int me, int pes) {
  static int global;
  int* on_heap = shmem_malloc(sizeof *on_heap);
  global = *on_heap = me;
  shmem_barrier_all();
  char host[64];
  gethostname(host, sizeof host);
  char line[128];
  int length = snprintf(line, sizeof line, "%d on %s with", me, host);
  for (int pe = 0; pe < pes; ++pe) {
    const int shared = shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, SHMEM_TEAM_SHARED) >= 0;
    const int* views[] = {shmem_ptr(&global, pe), shmem_ptr(on_heap, pe)};
    for (int i = 0; i < 2; ++i) REQUIRE(shared ? views[i] && *views[i] == pe : !views[i]);
    if (shared) length += snprintf(line + length, sizeof line - (size_t)length, " %d", pe);
  }
  puts(line);
  shmem_free(on_heap);
}

// exchange ROUNDS: each round has an init and a finalize of its own.
SCENARIO(exchange) {
  for (int round = 0; round < atoi(argument(0)); ++round) {
    shmem_init();
    const int me = shmem_my_pe();
    const int pes = shmem_n_pes();
    REQUIRE(pes <= kMostPes);
    put_and_get(me, pes);
    count(pes);
    collect(me, pes);
    send_messages(me, pes);
    print_neighbours(me, pes);
    shmem_finalize();
  }
}

// Keeps talking to every PE, at a pace that leaves the CPUs to other jobs.
SCENARIO(chatter) {
  static long counter;
  shmem_init();
  for (int round = 0;; ++round) {
    for (int pe = 0; pe < shmem_n_pes(); ++pe) shmem_long_atomic_fetch_inc(&counter, pe);
    if (round == 0) announce_processes();
    pause_milliseconds(20);
  }
}

// report_signals COUNT
SCENARIO(report_signals) {
  sigset_t all;
  sigfillset(&all);
  sigdelset(&all, SIGCONT);  // Slurm sends one ahead of others.
  sigprocmask(SIG_BLOCK, &all, NULL);
  shmem_init();
  announce_processes();
  for (int i = 0, number = 0; i < atoi(argument(0)); ++i) {
    sigwait(&all, &number);
    printf("PE %d got %d\n", shmem_my_pe(), number);
    fflush(stdout);
  }
  shmem_finalize();
}

// linger before_init|after_finalize: there, the PEs have no connections that could notice a cut.
SCENARIO(linger) {
  const int late = has_argument("after_finalize");
  if (late) {
    shmem_init();
    shmem_finalize();
  }
  fprintf(stderr, "PE %d lingers\n", launched_pe());
  // The others wait for the last PE in shmem_init.
  if (!late && launched_pe() < 2) shmem_init();
  pause();
}

// part_early finalize|exit, read|barrier: PE 1 leaves, and the others go on.
SCENARIO(part_early) {
  static int word;
  shmem_init();
  word = 40 + shmem_my_pe();
  shmem_barrier_all();
  if (shmem_my_pe() == 1) {
    if (has_argument("finalize")) shmem_finalize();
    return;
  }
  if (has_argument("barrier")) shmem_barrier_all();
  pause_milliseconds(1000);
  printf("%d\n", shmem_int_g(&word, 1));
}

// All PEs connect to PE 0 at once.
SCENARIO(throng) {
  static int arrived;
  shmem_init();
  shmem_int_atomic_inc(&arrived, 0);
  shmem_barrier_all();
  if (shmem_my_pe() == 0) printf("%d\n", arrived);
  shmem_finalize();
}

// PE 0 prints more lines than pipes hold, around the end of the job that the argument names.
SCENARIO(print_much) {
  shmem_init();
  const int me = shmem_my_pe();
  if (!has_argument("global_exit")) shmem_finalize();
  if (me == 1 && has_argument("_exit")) _exit(0);
  pause_milliseconds(me == 0 ? 500 : 1500);
  for (int line = 0; me == 0 && line < 20000; ++line) puts("a line of the job's results");
  if (me == 0 && has_argument("global_exit")) shmem_global_exit(0);
  if (has_argument("global_exit")) shmem_barrier_all();
}
