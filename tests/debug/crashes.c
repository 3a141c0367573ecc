// Programs in which PE 1 crashes.
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "here.h"

static int* volatile nowhere;
static void (*volatile no_function)(void);
static volatile int bottomless = 1;
static sem_t go;

__attribute__((noinline)) static int descend(int depth) {
  volatile int room[16] = {depth};
  return bottomless ? descend(depth + 1) + room[0] : 0;
}

__attribute__((always_inline)) static inline void store(void) { HERE(*nowhere = 1); }

// glibc aborts while it holds the arena's lock.
static void free_twice(void) {
  char* volatile block = malloc(5000);
  char* volatile guard = malloc(5000);
  char* volatile again = block;
  HERE((free(block), free(again)));
  free(guard);
}

__attribute__((noinline)) static void smash_stack(void) {
  memset(__builtin_frame_address(0), 0x55, 256);
  store();
}

__attribute__((noinline)) static void* go_wrong(void* unused) {
  sem_wait(&go);
  if (has_argument("store")) store();
  if (has_argument("call")) HERE(no_function());
  if (has_argument("abort")) HERE(abort());
  if (has_argument("free")) free_twice();
  if (has_argument("overflow")) descend(0);
  if (has_argument("smash")) smash_stack();
  return unused;
}

static int keep_the_loaders_lock(struct dl_phdr_info* object, size_t size, void* unused) {
  (void)object, (void)size, (void)unused;
  sem_post(&go);
  compute_for_ever();
}

static void say_so_and_exit(int signal) {
  (void)signal;
  static const char text[] = "the program's handler\n";
  _exit(write(STDERR_FILENO, text, sizeof text - 1) > 0 ? 7 : 1);
}

SCENARIO(crash) {
  pthread_t thread = 0;
  sem_init(&go, 0, 0);
  if (has_argument("own_handler")) signal(SIGSEGV, say_so_and_exit);
  if (has_argument("early_thread")) pthread_create(&thread, NULL, go_wrong, NULL);
  shmem_init();
  const int me = shmem_my_pe();
  if (has_argument("after_finalize")) shmem_finalize();
  if (me != 1) {
    shmem_finalize();
    return;
  }
  const int threads = has_argument("threads") ? 8 : has_argument("thread");
  for (int i = 0; i < threads; ++i) pthread_create(&thread, NULL, go_wrong, NULL);
  if (has_argument("locked")) dl_iterate_phdr(keep_the_loaders_lock, NULL);
  if (has_argument("clogged") && fork() == 0) {
    for (;;) fputs("more than anybody reads", stderr);
  }
  if (has_argument("clogged")) pause_milliseconds(300);
  for (int i = 0; i <= threads; ++i) sem_post(&go);
  thread != 0 ? (void)pthread_join(thread, NULL) : (void)go_wrong(NULL);
}

SCENARIO(count_handlers) {
  shmem_init();
  int handlers = 0;
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action = {0};
    sigaction(number, NULL, &action);
    handlers += action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
  }
  stack_t stack;
  sigaltstack(NULL, &stack);
  printf("%d handlers, %d stacks\n", handlers, (stack.ss_flags & SS_DISABLE) == 0);
  shmem_finalize();
}
