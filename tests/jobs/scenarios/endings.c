// The ways in which a PE can leave.
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "scenario.h"

// Returns if it is to "return".
static void leave_as_told(void) {
  if (has_argument("crash")) {
    signal(SIGSEGV, SIG_DFL);  // A sanitizer would turn it into an exit.
    raise(SIGSEGV);
  }
  if (has_argument("abort")) abort();
  if (has_argument("exit3")) exit(3);
  if (has_argument("exit0")) exit(0);
  if (has_argument("_exit0")) _exit(0);
  REQUIRE(has_argument("return"));
}

static void stay_as_told(void) {
  static int never_set;
  if (has_argument("compute")) compute_for_ever();
  if (has_argument("read") && shmem_my_pe() == 0) await_end_of_input();
  if (has_argument("wait")) shmem_int_wait_until(&never_set, SHMEM_CMP_NE, 0);
  if (has_argument("finalize")) {
    shmem_finalize();
  } else {
    shmem_barrier_all();
  }
  REQUIRE(!"went on without the PE that left");
}

SCENARIO(one_leaves) {
  shmem_init();
  shmem_my_pe() == 1 ? leave_as_told() : stay_as_told();
}

SCENARIO(one_leaves_before_init) { launched_pe() == 1 ? leave_as_told() : shmem_init(); }

SCENARIO(one_leaves_after_finalize) {
  shmem_init();
  printf("PE %d is done\n", shmem_my_pe());
  fflush(stdout);
  shmem_finalize();
  if (launched_pe() == 1) leave_as_told();
}

SCENARIO(all_leave_at_end_of_input) {
  shmem_init();
  announce_processes();
  await_end_of_input();
  shmem_barrier_all();
  printf("PE %d is done\n", shmem_my_pe());
  leave_as_told();
}

// The last PE is slow, and needs the others' memory when they have long returned from main.
SCENARIO(legacy_start) {
  static int number;
  start_pes(0);
  number = 100 + _my_pe();
  shmem_barrier_all();
  if (_my_pe() == 1 && has_argument("exit3")) exit(3);
  if (_my_pe() != _num_pes() - 1) return;
  pause_milliseconds(600);
  printf("read %d\n", shmem_int_g(&number, 0));
}

SCENARIO(legacy_start_and_global_exit) {
  start_pes(0);
  printf("output of %d\n", _my_pe());
  shmem_barrier_all();
  if (_my_pe() != 1) return;
  pause_milliseconds(50);  // So that the others are in exit() already.
  shmem_global_exit(0);
}

static void* block;
static void free_block(void) { shmem_free(block); }
static void say_goodbye(void) { puts("goodbye"); }
static void say_goodbye_slowly(void) {
  fputs("leaving\n", stderr);
  for (int step = 0; step < 30; ++step) pause_milliseconds(100);
  say_goodbye();
}
static void hang(void) {
  for (;;) pause();
}

// global_exit STATUS ...: PE 1, or the "last" PE, ends the job when all hold output that is not
// flushed.
SCENARIO(global_exit) {
  shmem_init();
  block = shmem_malloc(8);
  if (has_argument("finalize_at_exit")) atexit(shmem_finalize);
  if (has_argument("free_at_exit")) atexit(free_block);
  if (has_argument("goodbye_at_exit") && shmem_my_pe() == 1) atexit(say_goodbye);
  if (has_argument("slow_at_exit") && shmem_my_pe() == 1) atexit(say_goodbye_slowly);
  if (has_argument("hang_at_exit") && shmem_my_pe() == 1) atexit(hang);
  char name[32];
  snprintf(name, sizeof name, "file%d", shmem_my_pe());
  FILE* file = fopen(name, "w");
  REQUIRE(file != NULL);
  fprintf(file, "file of %d\n", shmem_my_pe());
  printf("output of %d\n", shmem_my_pe());
  shmem_barrier_all();
  if (shmem_my_pe() != (has_argument("last") ? shmem_n_pes() - 1 : 1)) stay_as_told();
  if (has_argument("read")) pause_milliseconds(50);  // So that PE 0 holds the lock of stdin.
  shmem_global_exit(atoi(argument(0)));
}

// Replaces the C library's, so that a PE can be held up just after it has announced an ending.
ssize_t write(int descriptor, const void* data, size_t bytes) {
  const ssize_t written = syscall(SYS_write, descriptor, data, bytes);
  if (written == 1 && *(const char*)data == '!' && has_argument("held_up")) {
    fputs("held up\n", stderr);
    pause_milliseconds(300);
  }
  return written;
}

// Likewise, so that PE 0 is slow to hand its memory to any neighbour but the first.
ssize_t sendmsg(int descriptor, const struct msghdr* message, int flags) {
  const ssize_t sent = syscall(SYS_sendmsg, descriptor, message, flags);
  if (sent >= 0 && has_argument("slow_to_share") && launched_pe() == 0) {
    flockfile(stdout);  // Or else a thread of the library would end the process meanwhile.
    pause_milliseconds(200);
  }
  return sent;
}

// PE 1 makes a bad call as soon as its own init is over.
SCENARIO(error_after_init) {
  static int number;
  shmem_init();
  if (shmem_my_pe() == 1) shmem_int_p(&number, 0, shmem_n_pes());
  stay_as_told();
}

// PE 0 comes to shmem_finalize just after the job has ended.
SCENARIO(finalize_after_global_exit) {
  static volatile int ending;
  shmem_init();
  if (shmem_my_pe() == 1) {
    shmem_int_atomic_set((int*)&ending, 1, 0);
    shmem_global_exit(0);
  }
  while (!ending) pause_milliseconds(1);
  pause_milliseconds(20);
  shmem_finalize();
  puts("all is well");
}

SCENARIO(global_exit_with_a_megabyte_unflushed) {
  static char buffer[2 << 20];
  setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
  shmem_init();
  for (int line = 0; line < 1000; ++line) printf("%999d\n", line);
  shmem_global_exit(0);
}

// Waits for ever. With "offspring", each PE has a grandchild in a session of its own.
SCENARIO(stand) {
  shmem_init();
  if (has_argument("offspring") && fork() == 0) {
    setsid();
    if (fork() != 0) _exit(0);
    alarm(600);
    hang();
  }
  announce_processes();
  hang();
}

SCENARIO(await_signal) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  shmem_init();
  announce_processes();
  int number = 0;
  sigwait(&all, &number);
  printf("PE %d got %d\n", shmem_my_pe(), number);
  shmem_finalize();
}
