/* What messages cost PE 0 as a job, or a flood, grows.
 *
 *   oshrun -np N ./message_scaling poll          prints the ns that an idle poll takes
 *   oshrun -np N ./message_scaling flood COUNT   prints PE 0's peak memory in KiB, after every
 * other PE has sent it COUNT payloads of 1 KiB */
#define _POSIX_C_SOURCE 200809L

#include <pgas/am.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

enum { POLLS = 1000000, SAMPLES = 9, PAYLOAD = 1024 };
static const double HANDLER_NS = 2000;

static pgas_channel channel;
static int id;

static void require(pgas_status status) {
  if (status == PGAS_OK) return;
  fprintf(stderr, "PE %d: %s\n", shmem_my_pe(), pgas_status_text(status));
  shmem_global_exit(1);
}

/* CPU time, as the other PEs may share this one's core. */
static double own_ns(void) {
  struct timespec t;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
  return (double)t.tv_sec * 1e9 + (double)t.tv_nsec;
}

/* Slower than its senders, so that only flow control bounds what waits for it. */
static void handle_slowly(const pgas_message* message, void* user) {
  (void)message, (void)user;
  for (const double end = own_ns() + HANDLER_NS; own_ns() < end;) {
  }
}

static void flood(long count) {
  static const char payload[PAYLOAD];
  for (long i = 0; shmem_my_pe() != 0 && i < count; i++) {
    require(pgas_am_send(channel, 0, id, NULL, 0, payload, sizeof payload));
  }
  require(pgas_am_barrier(channel));
}

/* Testing a null request polls once, and returns. */
static double least_poll_ns(void) {
  double least = 1e9;
  for (int sample = 0; sample < SAMPLES; sample++) {
    pgas_request none = NULL;
    const double start = own_ns();
    for (int i = 0; i < POLLS; i++) require(pgas_test(&none, NULL));
    const double each = (own_ns() - start) / POLLS;
    if (each < least) least = each;
  }
  return least;
}

static long peak_kib(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

int main(int argc, char** argv) {
  const int polling = argc == 2 && strcmp(argv[1], "poll") == 0;
  const long count = argc == 3 && strcmp(argv[1], "flood") == 0 ? atol(argv[2]) : 0;
  if (!polling && count <= 0) {
    fputs("usage: message_scaling poll | flood COUNT\n", stderr);
    return 2;
  }
  shmem_init();
  require(pgas_channel_open(SHMEM_TEAM_WORLD, 0, &channel));
  require(pgas_am_register(channel, handle_slowly, NULL, NULL, &id));
  flood(polling ? 1 : count); /* Before polling too, so that PE 0 knows every peer. */
  if (shmem_my_pe() == 0) polling ? printf("%.2f\n", least_poll_ns()) : printf("%ld\n", peak_kib());
  shmem_finalize();
  return 0;
}
