// One thread fills a word by a get, and another uses it. The argument says what orders them.
#include <pthread.h>
#include <semaphore.h>

#include "scenes.h"

typedef struct {
  long* data;
  long* word;
  bool mended;
  pthread_mutex_t mutex;
  pthread_cond_t changed;
  pthread_barrier_t barrier;
  sem_t semaphore;
  int filled;
} Shared;

static void fill(long* word, const long* data) {
  RACY(shmem_long_get_nbi(word, data, 1, 1));
  shmem_quiet();
}

// The call is for programs that are not compiled with --race.
static void read_out(const long* word, long* data) {
  if (has_argument("by_a_call")) {
    RACY(shmem_long_put(&data[8], word, 1, 1));
  } else {
    RACY(use(*word));
  }
}

static void* fill_and_tell(void* given) {
  Shared* shared = given;
  if (shared->mended) fill(shared->word, shared->data);
  if (has_argument("mutex")) {
    pthread_mutex_lock(&shared->mutex);
    shared->filled = 1;
    pthread_cond_signal(&shared->changed);
    pthread_mutex_unlock(&shared->mutex);
  }
  if (has_argument("barrier")) pthread_barrier_wait(&shared->barrier);
  if (has_argument("semaphore")) sem_post(&shared->semaphore);
  if (has_argument("atomic")) __atomic_store_n(&shared->filled, 1, __ATOMIC_RELEASE);
  if (has_argument("fences")) {
    __atomic_thread_fence(__ATOMIC_RELEASE);
    __atomic_store_n(&shared->filled, 1, __ATOMIC_RELAXED);
  }
  if (!shared->mended) fill(shared->word, shared->data);
  return NULL;
}

SCENE(posix) {
  if (me != 0) return;
  long word = 0;
  Shared shared = {
      .data = data, .word = has_argument("symmetric") ? &data[4] : &word, .mended = mended};
  pthread_mutex_init(&shared.mutex, NULL);
  pthread_cond_init(&shared.changed, NULL);
  pthread_barrier_init(&shared.barrier, NULL, 2);
  sem_init(&shared.semaphore, 0, 0);
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, fill_and_tell, &shared) == 0);
  if (has_argument("mutex")) {
    pthread_mutex_lock(&shared.mutex);
    while (!shared.filled) pthread_cond_wait(&shared.changed, &shared.mutex);
    pthread_mutex_unlock(&shared.mutex);
  }
  if (has_argument("barrier")) pthread_barrier_wait(&shared.barrier);
  if (has_argument("semaphore")) sem_wait(&shared.semaphore);
  while (has_argument("atomic") && !__atomic_load_n(&shared.filled, __ATOMIC_ACQUIRE)) continue;
  if (has_argument("fences")) {
    while (!__atomic_load_n(&shared.filled, __ATOMIC_RELAXED)) continue;
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
  }
  const bool joins_first = mended && has_argument("join");
  if (joins_first) pthread_join(thread, NULL);
  read_out(shared.word, data);
  if (!joins_first) pthread_join(thread, NULL);
}

SCENE(openmp_barrier) {
  long word = 0;
  if (me != 0) return;
#pragma omp parallel num_threads(2)
  {
#pragma omp barrier
#pragma omp master
    fill(&word, data);
    if (mended) {
#pragma omp barrier
    }
    read_out(&word, data);
  }
  word = 1;
}

SCENE(openmp_sections) {
  long words[2] = {0, 0};
  if (me != 0) return;
#pragma omp parallel sections num_threads(2)
  {
#pragma omp section
    fill(&words[0], data);
#pragma omp section
    read_out(&words[mended], data);
  }
}

SCENE(openmp_critical) {
  long word = 0;
  if (me != 0) return;
#pragma omp parallel for num_threads(2) schedule(static, 1)
  for (int turn = 0; turn < 2; ++turn) {
    if (turn == 0) {
#pragma omp critical(one)
      read_out(&word, data);
    } else if (mended) {
#pragma omp critical(one)
      fill(&word, data);
    } else {
#pragma omp critical(another)
      fill(&word, data);
    }
  }
}

// The relaxed flag makes another thread run the task, and orders nothing.
SCENE(openmp_task) {
  long word = 0;
  int started = 0;
  if (me != 0) return;
#pragma omp parallel num_threads(2)
#pragma omp single
  {
#pragma omp task shared(word, started)
    {
      __atomic_store_n(&started, 1, __ATOMIC_RELAXED);
      fill(&word, data);
    }
    while (!__atomic_load_n(&started, __ATOMIC_RELAXED)) continue;
    if (mended) {
#pragma omp taskwait
    }
    read_out(&word, data);
  }
}
