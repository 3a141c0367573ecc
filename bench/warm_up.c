/* 36 threads on every other PE each send PE 0 their first message. Prints the ms until it has them
 * all: from the end of shmem_init, and from when the channel was ready. */
#define _POSIX_C_SOURCE 200809L

#include <pgas/am.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { THREADS = 36 };

static pgas_channel channel;
static int id, handled;
static pthread_barrier_t go;

static void require(int status) {
  if (status != 0) abort();
}

static double now_ms(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return (double)t.tv_sec * 1e3 + (double)t.tv_nsec / 1e6;
}

static void count(const pgas_message* message, void* user) {
  (void)message, (void)user;
  handled++;
}

static void* send_one(void* unused) {
  pthread_barrier_wait(&go);
  if (shmem_my_pe() != 0) require(pgas_am_send(channel, 0, id, NULL, 0, NULL, 0));
  return unused;
}

int main(void) {
  pthread_t threads[THREADS];
  require(pthread_barrier_init(&go, NULL, THREADS + 1));
  for (int i = 0; i < THREADS; i++) require(pthread_create(&threads[i], NULL, send_one, NULL));
  int level = 0;
  require(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &level));

  const double initialized = now_ms();
  require(pgas_channel_open(SHMEM_TEAM_WORLD, 0, &channel));
  require(pgas_am_register(channel, count, NULL, NULL, &id));
  const double ready = now_ms();
  pthread_barrier_wait(&go);
  if (shmem_my_pe() == 0) {
    while (handled < THREADS * (shmem_n_pes() - 1)) pgas_progress(channel, UINT64_MAX);
    printf("%.1f %.1f\n", now_ms() - initialized, now_ms() - ready);
  }

  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  shmem_finalize();
  return 0;
}
