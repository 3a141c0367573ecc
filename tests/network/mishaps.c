/* Jobs that run into trouble on the network.
 *
 *   mishaps idle|grow [KIB_THAT_MAY_BE_PINNED]
 *   mishaps die|blind|signals
 *   mishaps during COMMAND */
#include <sched.h>
#include <shmem.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <unistd.h>

enum { NOBODY = 65534 };

/* Root may pin any amount. */
static void limit_pinning(rlim_t kib) {
  const struct rlimit limit = {kib * 1024, kib * 1024};
  if (setrlimit(RLIMIT_MEMLOCK, &limit) != 0 || (geteuid() == 0 && setuid(NOBODY) != 0)) abort();
}

static int is_pe_1(void) { return strcmp(getenv("OSHRUN_PE"), "1") == 0; }

/* PE 1 dies in a child process, so that the launcher cannot tell, as if it were on another host. */
static void die_unnoticed(void) {
  static long word;
  if (is_pe_1() && fork() != 0) pause();
  shmem_init();
  shmem_barrier_all();
  if (shmem_my_pe() == 1) raise(SIGKILL);
  shmem_long_wait_until(&word, SHMEM_CMP_NE, 0);
}

/* PE 1 finds no RDMA device, as if its host had none. */
static void go_blind(void) {
  if (unshare(geteuid() == 0 ? CLONE_NEWNS : CLONE_NEWNS | CLONE_NEWUSER) != 0 ||
      mount(NULL, "/dev", NULL, MS_PRIVATE, NULL) != 0 ||
      mount("none", "/dev/infiniband", "tmpfs", 0, NULL) != 0) {
    abort();
  }
}

static void require_default_signal_actions(void) {
  const int signals[] = {SIGHUP, SIGILL, SIGBUS, SIGFPE, SIGSEGV, SIGALRM};
  for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
    struct sigaction action;
    if (sigaction(signals[i], NULL, &action) != 0 || action.sa_handler != SIG_DFL) abort();
  }
}

/* If any other thread took it, the process would die. */
static void require_signal_to_stay_pending(void) {
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGUSR1);
  int got = 0;
  sigprocmask(SIG_BLOCK, &wanted, NULL);
  kill(getpid(), SIGUSR1);
  usleep(50000);
  if (sigwait(&wanted, &got) != 0) abort();
}

/* The command finds PE 0's process id in $PE. PE 1 waits in a way that sends nothing. */
static void run_while_pe_1_waits(const char* command) {
  static int done;
  char pid[16];
  snprintf(pid, sizeof pid, "%d", getpid());
  setenv("PE", pid, 1);
  shmem_barrier_all();
  if (shmem_my_pe() == 1) shmem_int_wait_until(&done, SHMEM_CMP_EQ, 1);
  if (shmem_my_pe() == 0 && system(command) != 0) abort();
  if (shmem_my_pe() == 0) shmem_int_atomic_set(&done, 1, 1);
}

int main(int argc, char** argv) {
  const char* mishap = argc > 1 ? argv[1] : "";
  const int during = strcmp(mishap, "during") == 0;
  if (strcmp(mishap, "die") == 0) die_unnoticed();
  if (strcmp(mishap, "blind") == 0 && is_pe_1() && access("/dev/infiniband", F_OK) == 0) go_blind();
  if (argc > 2 && !during) limit_pinning((rlim_t)atol(argv[2]));
  shmem_init();
  if (argc > 2 && during) run_while_pe_1_waits(argv[2]);
  if (strcmp(mishap, "signals") == 0) {
    shmem_barrier_all();
    require_default_signal_actions();
    require_signal_to_stay_pending();
  }
  if (strcmp(mishap, "grow") == 0) {
    const void* too_large = shmem_malloc((size_t)64 << 20);
    const void* small = shmem_malloc(8);
    printf("large %s, small %s\n", too_large ? "given" : "refused", small ? "given" : "refused");
  }
  shmem_finalize();
  return 0;
}
