// Right programs, whose profiles are known.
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

SCENARIO(many_calls) {
  shmem_init();
  for (int left = atoi(argument(0)); left > 0; --left) shmem_fence();
  shmem_finalize();
}
