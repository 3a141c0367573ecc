// How a process ends when its program has threads of its own.
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "scenario.h"

static pthread_t main_thread;
static pthread_t worker;

static void start_worker(void* (*body)(void*)) {
  main_thread = pthread_self();
  REQUIRE(pthread_create(&worker, NULL, body, NULL) == 0);
}

static void* outlive_main(void* unused) {
  REQUIRE(pthread_join(main_thread, NULL) == 0);
  pause_milliseconds(100);
  puts("outlived");
  return unused;
}

static void say_exited(void) { puts("exited"); }

SCENARIO(main_thread_exits) {
  atexit(say_exited);
  shmem_init();
  if (has_argument("call")) shmem_finalize();
  if (has_argument("outlived")) start_worker(outlive_main);
  pthread_exit(NULL);
}

static void* run_job_after_main(void* unused) {
  outlive_main(NULL);
  shmem_init();
  shmem_finalize();
  return unused;
}

SCENARIO(init_after_main_thread) {
  atexit(say_exited);
  start_worker(run_job_after_main);
  pthread_exit(NULL);
}

// The library renames the thread that is in shmem_init.
static void* start_a_thread_during_init(void* unused) {
  for (char name[16] = ""; strcmp(name, "pgas/init") != 0; pause_milliseconds(1)) {
    REQUIRE(pthread_getname_np(main_thread, name, sizeof name) == 0);
  }
  pthread_t late;
  REQUIRE(pthread_create(&late, NULL, outlive_main, NULL) == 0);
  if (has_argument("named")) REQUIRE(pthread_setname_np(late, "pool") == 0);
  REQUIRE(pthread_detach(late) == 0);
  fclose(fopen("started", "w"));
  return unused;
}

// PE 0 cannot finish its init before PE 1 has begun.
SCENARIO(thread_starts_during_init) {
  if (launched_pe() == 0) start_worker(start_a_thread_during_init);
  while (launched_pe() == 1 && access("started", F_OK) != 0) pause_milliseconds(1);
  shmem_init();
  shmem_finalize();
  pthread_exit(NULL);
}

static void* exit_with_zero(void* unused) {
  (void)unused;
  pause_milliseconds(100);
  exit(0);
}

// PE 1 exits, and PE 0 then reads its memory. With "second_thread", the exit comes from one that
// the first has joined. A "plugin" that uses the library changes the order of libraries'
// destructors.
SCENARIO(read_after_exit) {
  static int number;
  shmem_init();
  if (has_argument("plugin")) REQUIRE(dlopen(PLUGIN, RTLD_NOW) != NULL);
  number = 40 + shmem_my_pe();
  shmem_barrier_all();
  if (shmem_my_pe() == 0) {
    pause_milliseconds(300);
    printf("read %d\n", shmem_int_g(&number, 1));
  } else if (has_argument("second_thread")) {
    start_worker(exit_with_zero);
    pthread_join(worker, NULL);
  }
}

// PE 1 ends the job while PE 0 is in the constructor of a plugin.
SCENARIO(global_exit_during_dlopen) {
  shmem_init();
  if (shmem_my_pe() == 1) {
    while (access("loading", F_OK) != 0) pause_milliseconds(1);
    shmem_global_exit(0);
  }
  fputs("file of 0\n", fopen("file0", "w"));
  setenv("PLUGIN_HANGS", "yes", 1);
  dlopen(PLUGIN, RTLD_NOW);
}

static atomic_bool stopping;

static void* work_until_stopped(void* unused) {
  while (!stopping) pause_milliseconds(1);
  puts("worker has stopped");
  return unused;
}

static void stop_worker(void) {
  stopping = 1;
  REQUIRE(pthread_join(worker, NULL) == 0);
  pause_milliseconds(600);
  puts("results");
}

static void say_whether_initialized(void) {
  int initialized = -1;
  shmem_query_initialized(&initialized);
  printf("initialized: %d\n", initialized);
}

// The handler runs after the finalize at exit, which leaves the job in place for the worker.
SCENARIO(exit_beside_a_worker) {
  atexit(say_whether_initialized);
  start_pes(0);
  start_worker(work_until_stopped);
}

// PE 1 ends the job, and an exit handler of PE 0 joins a thread that prints.
SCENARIO(handler_joins_a_thread) {
  if (launched_pe() == 0) {
    start_worker(work_until_stopped);
    atexit(stop_worker);
  }
  shmem_init();
  shmem_barrier_all();
  if (shmem_my_pe() == 1) shmem_global_exit(0);
  if (has_argument("pthread_exit")) pthread_exit(NULL);
  compute_for_ever();
}

static atomic_bool flushing;

static ssize_t write_slowly(void* cookie, const char* data, size_t bytes) {
  (void)cookie;
  (void)data;
  flushing = 1;
  pause_milliseconds(200);
  return (ssize_t)bytes;
}

// PE 1 ends the job, and PE 0 returns from main while a thread of the library flushes its files.
SCENARIO(return_during_global_exit) {
  shmem_init();
  if (shmem_my_pe() == 0) {
    atexit(say_exited);
    fputc('.', fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_slowly}));
  }
  shmem_barrier_all();
  if (shmem_my_pe() == 1) shmem_global_exit(0);
  while (!flushing) pause_milliseconds(1);
}
