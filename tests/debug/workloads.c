// Right programs, whose profiles are known.
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "here.h"

// Each PE puts 3 times 1000 bytes to the next, and gets 8 from the one before.
SCENARIO(ring) {
  static char inbox[1000];
  static char outbox[1000];
  static long word;
  shmem_init();
  const int me = shmem_my_pe();
  const int pes = shmem_n_pes();
  for (int i = 0; i < 3; ++i) shmem_putmem(inbox, outbox, sizeof inbox, (me + 1) % pes);
  shmem_long_g(&word, (me + pes - 1) % pes);
  if (has_argument("uneven") && me == 1) pause_milliseconds(500);
  REQUIRE(chdir("/") == 0);
  shmem_barrier_all();
  shmem_finalize();
}

static void ignore(const pgas_message* message, void* user) {
  (void)message;
  (void)user;
}

// All send to PE 0, which is busy.
SCENARIO(flood) {
  shmem_init();
  pgas_channel channel = open_channel(0);
  int id = 0;
  pgas_am_register(channel, ignore, NULL, NULL, &id);
  const char payload[200] = {0};
  if (shmem_my_pe() == 0) pause_milliseconds(500);
  for (int i = 0; shmem_my_pe() != 0 && i < 5000; ++i) {
    pgas_am_send(channel, 0, id, NULL, 0, payload, sizeof payload);
  }
  pgas_am_barrier(channel);
  shmem_finalize();
}

// Only the gets are within a phase.
SCENARIO(phases) {
  static long word;
  shmem_pcontrol(0);
  shmem_init();
  shmem_long_g(&word, 0);
  for (int level = 1; level <= 3; ++level) {
    shmem_pcontrol(1 - level);
    shmem_long_p(&word, 1, 0);
    pause_milliseconds(400);
    shmem_pcontrol(level, "more");
    shmem_long_g(&word, 0);
  }
  shmem_pcontrol(0);
  shmem_finalize();
}

static long flag;

static void* put_for_ever(void* unused) {
  for (;;) shmem_long_p(&flag, 0, (shmem_my_pe() + 1) % shmem_n_pes());
  return unused;
}

// After a put each, the PE that the first argument names ends the job with the status in the
// second. The others do what the third says.
SCENARIO(cut_short) {
  static char inbox[1000];
  static char outbox[1000];
  shmem_init_thread(has_argument("put") ? SHMEM_THREAD_MULTIPLE : SHMEM_THREAD_SINGLE, NULL);
  const int me = shmem_my_pe();
  const int status = atoi(argument(1));
  if (has_argument("at_once") && me == atoi(argument(0))) shmem_global_exit(status);
  shmem_putmem(inbox, outbox, sizeof inbox, (me + 1) % shmem_n_pes());
  shmem_barrier_all();
  if (has_argument("exit")) shmem_global_exit(status);
  if (me == atoi(argument(0))) {
    pause_milliseconds(300);
    shmem_global_exit(status);
  }
  pthread_t thread = 0;
  if (has_argument("put")) pthread_create(&thread, NULL, put_for_ever, NULL);
  if (has_argument("put")) put_for_ever(NULL);
  if (has_argument("compute")) compute_for_ever();
  if (has_argument("stop") && me == 1) raise(SIGSTOP);
  if (has_argument("finalize")) shmem_finalize();
  shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
}

SCENARIO(many_calls) {
  shmem_init();
  for (int left = atoi(argument(0)); left > 0; --left) shmem_fence();
  shmem_finalize();
}

// Its file's name must come out as text. This is the last scenario, as the name stays in force.
#line 1 "<img src=x>&lt;.c"
SCENARIO(odd_file) {
  shmem_init();
  shmem_long_p(&flag, 1, 0);
  shmem_finalize();
}
