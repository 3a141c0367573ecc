// Jobs that hang, and jobs that only seem to.
#include <errno.h>
#include <pthread.h>
#include <shmemx.h>
#include <stdatomic.h>
#include <sys/socket.h>

#include "here.h"

// Longer than it takes to find a deadlock.
enum { kLongWhile = 2500 };

static long flag;
static long locks[2];

SCENARIO(one_waits_for_a_flag) {
  shmem_init();
  if (shmem_my_pe() == 1) HERE(shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1));
  shmem_barrier_all();
}

SCENARIO(locks_in_two_orders) {
  shmem_init();
  const int me = shmem_my_pe();
  shmem_set_lock(&locks[me]);
  shmem_barrier_all();
  shmem_set_lock(&locks[1 - me]);
}

SCENARIO(all_receive_first) {
  shmem_init();
  pgas_recv(open_channel(0), (shmem_my_pe() + 1) % shmem_n_pes(), 0, 0, NULL, 0, NULL);
}

static void* wait_for_flag(void* unused) {
  shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
  return unused;
}

static void raise_flags(void) {
  for (int pe = 0; pe < shmem_n_pes(); ++pe) shmem_long_atomic_set(&flag, 1, pe);
}

static void* raise_flags_later(void* unused) {
  pause_milliseconds(kLongWhile);
  raise_flags();
  return unused;
}

SCENARIO(threads_wait) {
  shmem_init_thread(SHMEM_THREAD_MULTIPLE, NULL);
  pthread_t threads[2];
  const int helps = has_argument("helped") && shmem_my_pe() == 1;
  REQUIRE(pthread_create(&threads[0], NULL, wait_for_flag, NULL) == 0);
  REQUIRE(pthread_create(&threads[1], NULL, helps ? raise_flags_later : wait_for_flag, NULL) == 0);
  for (int i = 0; i < 2; ++i) pthread_join(threads[i], NULL);
  shmem_finalize();
}

static void* start_helper_later(void* unused) {
  pthread_t helper = 0;
  pause_milliseconds(100);
  REQUIRE(pthread_create(&helper, NULL, raise_flags_later, NULL) == 0);
  pthread_join(helper, NULL);
  return unused;
}

// PE 1's helper starts while that PE waits for the other in shmem_init_thread.
SCENARIO(helper_starts_during_init) {
  pthread_t starter = 0;
  if (launched_pe() == 0) pause_milliseconds(300);
  if (launched_pe() == 1) REQUIRE(pthread_create(&starter, NULL, start_helper_later, NULL) == 0);
  shmem_init_thread(SHMEM_THREAD_MULTIPLE, NULL);
  wait_for_flag(NULL);
  if (launched_pe() == 1) pthread_join(starter, NULL);
  shmem_finalize();
}

static void handle_slowly(const pgas_message* message, void* unused) {
  (void)message;
  raise_flags_later(unused);
}

// PE 1 holds the others up in the way that the argument names.
SCENARIO(slow) {
  shmem_init_thread(SHMEM_THREAD_MULTIPLE, NULL);
  pgas_channel channel = open_channel(has_argument("in_the_background") ? PGAS_CHANNEL_THREAD : 0);
  int id = 0;
  pgas_am_register(channel, handle_slowly, NULL, NULL, &id);
  if (shmem_my_pe() == 1) {
    if (has_argument("for_ever")) compute_for_ever();
    if (has_argument("computing")) raise_flags_later(NULL);
    if (has_argument("handler")) pgas_am_send(channel, 1, id, NULL, 0, NULL, 0);
    if (has_argument("in_the_background")) pause_milliseconds(100);
    if (has_argument("timed_wait")) {
      pgas_progress(channel, kLongWhile * UINT64_C(1000000));
      raise_flags();
    }
  }
  wait_for_flag(NULL);
  shmem_finalize();
}

static atomic_int network_is_slow;

// Takes the place of the C library's, through which UCX reads TCP.
ssize_t recv(int fd, void* buf, size_t n, int flags) {
  enum { kSlowPiece = 1000 };
  static atomic_uint calls;
  if (network_is_slow && n > kSlowPiece) {
    n = kSlowPiece;
    // A slow network also has nothing to give at times, which ends a poll.
    if (++calls % 2 == 0) {
      pause_milliseconds(1);
      errno = EAGAIN;
      return -1;
    }
  }
  return recvfrom(fd, buf, n, flags, NULL, NULL);
}

// All wait while a get is on its way between two PEs other than the one that watches.
SCENARIO(slow_get) {
  static char source[kLongWhile * 1000], dest[sizeof source];
  shmem_init();
  if (shmem_my_pe() == 1) {
    pgas_request request = NULL;
    network_is_slow = 1;
    shmemx_get_nb(dest, source, sizeof source, 2, &request);
    REQUIRE(pgas_wait(&request, NULL) == PGAS_OK);
    raise_flags();
  }
  wait_for_flag(NULL);
  shmem_finalize();
}

// PE 1 waits from the start. PE 0 raises the flags once its input ends.
SCENARIO(released_by_input) {
  shmem_init();
  announce_processes();
  if (shmem_my_pe() == 0) {
    await_end_of_input();
    shmem_long_atomic_set(&flag, 1, 1);
  } else {
    wait_for_flag(NULL);
  }
  shmem_finalize();
}
