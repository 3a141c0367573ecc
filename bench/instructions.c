/* Counts the instructions from shmem_long_p to the verbs provider, by having the processor trap
 * after each. It needs two nodes, and an x86-64. */
#include <dlfcn.h>
#include <shmem.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#ifdef __x86_64__
enum { MOST_STEPS = 2048, PUTS = 15, TRAP_FLAG = 0x100 };

static void* steps[MOST_STEPS];
static volatile sig_atomic_t taken;

static greg_t* registers_in(void* context) { return ((ucontext_t*)context)->uc_mcontext.gregs; }

/* The first signal is ours, and starts the traps. */
static void note_step(int signal, siginfo_t* info, void* context) {
  (void)signal, (void)info;
  greg_t* registers = registers_in(context);
  steps[taken++] = (void*)registers[REG_RIP];
  registers[REG_EFL] = (registers[REG_EFL] & ~TRAP_FLAG) | (taken < MOST_STEPS ? TRAP_FLAG : 0);
}

static int is_in(const void* address, const char* library) {
  Dl_info found;
  return dladdr(address, &found) && strstr(found.dli_fname, library);
}

static int is_ours(const void* address) {
  return is_in(address, "/libpgas.") || is_in(address, "/pgas/verbs") || is_in(address, "/libc.") ||
         is_in(address, "vdso") || is_in(address, "/libstdc++.");
}

static int count_one_put(long* word) {
  const struct sigaction action = {.sa_sigaction = note_step, .sa_flags = SA_SIGINFO};
  sigaction(SIGTRAP, &action, NULL);
  taken = 0;
  shmem_long_p(word, 1, 1);
  raise(SIGTRAP);
  shmem_long_p(word, 2, 1);
  while (taken < MOST_STEPS) continue;

  int first = 0;
  while (first < MOST_STEPS && !is_in(steps[first], "/libpgas.")) first++;
  int last = first;
  while (last < MOST_STEPS && is_ours(steps[last])) last++;
  if (last == MOST_STEPS) shmem_global_exit(1);
  return last - first;
}

static int compare(const void* left, const void* right) {
  return *(const int*)left - *(const int*)right;
}

/* A put that follows a turn of the service thread has to take its worker's lock back. */
static void count_puts(long* word) {
  int counts[PUTS];
  for (int put = 0; put < PUTS; put++) counts[put] = count_one_put(word);
  qsort(counts, PUTS, sizeof *counts, compare);
  printf("Instructions from shmem_long_p to the provider's ibv_post_send: %d, and at most %d\n",
         counts[PUTS / 2], counts[PUTS - 1]);
}
#else
static void count_puts(long* word) {
  (void)word;
  puts("Instructions are counted on x86-64 only.");
}
#endif

int main(void) {
  shmem_init();
  long* word = shmem_malloc(sizeof *word);
  if (shmem_my_pe() == 0) {
    /* These connect, fetch the key, and win the worker's lock back from the service thread. */
    for (int round = 0; round < 300; round++) shmem_long_p(word, 1, 1), shmem_quiet();
    count_puts(word);
  }
  shmem_finalize();
  return 0;
}
