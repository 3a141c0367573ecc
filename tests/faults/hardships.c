// Programs that users of other libraries have seen hang, leak or crash.
#include <dirent.h>
#include <pgas/am.h>
#include <setjmp.h>
#include <shmemx.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "scenario.h"

enum { kWords = 2000 };

static long inbox[kWords];
static long count;
static long handled;

static int next_pe(void) { return (shmem_my_pe() + 1) % shmem_n_pes(); }

static void count_message(const pgas_message* message, void* unused) {
  (void)unused;
  handled += (long)message->bytes;
}

// Starts traffic of every kind, and leaves it to finalize.
static void run_short_job(void) {
  static long outbox[kWords];
  memset(inbox, 0, sizeof inbox);
  count = handled = 0;
  shmem_init_thread(SHMEM_THREAD_MULTIPLE, NULL);
  pgas_channel channel = NULL;
  int id = 0;
  REQUIRE(pgas_channel_open(SHMEM_TEAM_WORLD, PGAS_CHANNEL_THREAD, &channel) == PGAS_OK);
  REQUIRE(pgas_am_register(channel, count_message, NULL, NULL, &id) == PGAS_OK);
  REQUIRE(shmem_malloc(sizeof inbox) != NULL);

  const int pes = shmem_n_pes();
  outbox[kWords - 1] = 42;
  shmem_long_put_nbi(inbox, outbox, kWords, next_pe());
  for (int pe = 0; pe < pes; ++pe) {
    pgas_request request = NULL;
    shmem_long_atomic_inc(&count, pe);
    REQUIRE(pgas_am_send(channel, pe, id, NULL, 0, outbox, 1) == PGAS_OK);
    REQUIRE(pgas_am_send_nb(channel, pe, id, NULL, 0, outbox, sizeof outbox, &request) == PGAS_OK);
  }
  shmem_finalize();
  REQUIRE(inbox[kWords - 1] == 42 && count == pes && handled == pes * (1 + (long)sizeof outbox));
}

SCENARIO(traffic_at_finalize) { run_short_job(); }

static int entries_in(const char* directory) {
  DIR* listing = opendir(directory);
  int entries = 0;
  while (readdir(listing) != NULL) ++entries;
  closedir(listing);
  return entries;
}

// The C library keeps an arena and a stack for each thread, up to a limit, so those are left out.
static int named_mappings(void) {
  FILE* maps = fopen("/proc/self/maps", "r");
  int mappings = 0;
  for (char line[1024]; fgets(line, sizeof line, maps) != NULL;)
    mappings += strchr(line, '/') != NULL;
  fclose(maps);
  return mappings;
}

// A thread that has been joined may stay in /proc for a moment.
static int threads_come_down_to(int limit) {
  for (int looks = 0; looks < 1000 && entries_in("/proc/self/task") > limit; ++looks)
    pause_milliseconds(10);
  return entries_in("/proc/self/task") <= limit;
}

SCENARIO(cycles) {
  run_short_job();
  run_short_job();
  const int descriptors = entries_in("/proc/self/fd");
  const int threads = entries_in("/proc/self/task");
  const int mappings = named_mappings();
  for (int left = atoi(argument(0)); left > 0; --left) run_short_job();
  REQUIRE(entries_in("/proc/self/fd") <= descriptors);
  REQUIRE(threads_come_down_to(threads));
  REQUIRE(named_mappings() <= mappings);
}

// The first to finalize is not the last to have started.
SCENARIO(two_libraries) {
  shmem_init();
  shmem_init_thread(SHMEM_THREAD_MULTIPLE, NULL);
  long* word = shmem_calloc(1, sizeof *word);
  shmem_finalize();
  shmem_long_p(word, 7, next_pe());
  shmem_barrier_all();
  REQUIRE(*word == 7);
  shmem_finalize();
}

static void* block;

static void free_block(void) { shmem_free(block); }

// As a static object's destructor would.
SCENARIO(free_after_finalize) {
  shmem_init();
  block = shmem_malloc(8);
  atexit(free_block);
  shmem_finalize();
}

SCENARIO(return_without_finalize) {
  shmem_init();
  shmem_long_p(&count, 1, next_pe());
  if (shmem_my_pe() != 0) shmem_barrier_all();
}

// Each process ends with the heaps mapped: a child, and the PEs by exit or by a global exit.
SCENARIO(end_with_heaps) {
  shmem_init();
  REQUIRE(shmem_malloc(8) != NULL && shmemx_local_alloc(8, 1) != NULL);
  const pid_t child = fork();
  if (child == 0) exit(0);
  REQUIRE(waitpid(child, NULL, 0) == child);
  shmem_barrier_all();
  if (has_argument("global") && shmem_my_pe() == 0) shmem_global_exit(0);
  if (has_argument("global")) shmem_barrier_all();
}

SCENARIO(huge_heap) {
  enum { kMostResidentKibibytes = 200 << 10 };
  shmem_init();
  const size_t bytes = (size_t)atol(argument(0)) << 20;
  char* zeros = shmem_calloc(bytes, 1);
  REQUIRE(zeros != NULL && shmem_char_g(zeros + bytes - 1, next_pe()) == 0);
  struct rusage usage;
  REQUIRE(getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_maxrss < kMostResidentKibibytes);
  shmem_finalize();
}

// few_mappings SPARE MOST: uses up all but SPARE of the MOST mappings that a process may have.
SCENARIO(few_mappings) {
  const size_t page = (size_t)getpagesize();
  const size_t pages = (size_t)atol(argument(1)) + 2;
  char* region = mmap(NULL, pages * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(region != MAP_FAILED);
  size_t split = 0;
  while (mprotect(region + split * page, page, split % 2 ? PROT_READ : PROT_READ | PROT_WRITE) == 0)
    REQUIRE(++split < pages);
  REQUIRE(munmap(region, (size_t)atol(argument(0)) * page) == 0);
  run_short_job();
}

static sigjmp_buf recovery;

static void recover(int signal) { siglongjmp(recovery, signal); }

// As a runtime with a garbage collector does.
SCENARIO(handles_sigsegv) {
  signal(SIGSEGV, recover);
  shmem_init();
  shmem_barrier_all();
  char* volatile nowhere = NULL;
  if (sigsetjmp(recovery, 1) == 0) *nowhere = 1;
  shmem_long_atomic_inc(&count, next_pe());
  shmem_finalize();
  REQUIRE(count == 1 && signal(SIGSEGV, SIG_DFL) == recover);
}

// PE 0 makes no call that waits, or none at all.
SCENARIO(spinning_target) {
  static int narrow;
  shmem_init();
  if (shmem_my_pe() == 0) {
    while ((has_argument("fetch")
                ? shmem_long_atomic_fetch(&count, 0)
                : __atomic_load_n(&count, __ATOMIC_ACQUIRE)) != shmem_n_pes() - 1) {
    }
  } else {
    shmem_long_put(inbox + shmem_my_pe(), inbox, 1, 0);
    shmem_quiet();
    REQUIRE(shmem_long_g(inbox, 0) == 0 && shmem_int_atomic_fetch_inc(&narrow, 0) >= 0);
    shmem_long_atomic_fetch_inc(&count, 0);
  }
  shmem_finalize();
}

static void say_goodbye_slowly(void) {
  pause_milliseconds(3000);
  puts("goodbye");
}

// The handler outlasts the time after which a network reports the peers that have gone.
SCENARIO(slow_exit_handler) {
  shmem_init();
  shmem_barrier_all();
  if (shmem_my_pe() == 0) {
    atexit(say_goodbye_slowly);
    shmem_global_exit(0);
  }
  shmem_finalize();
}

// With two PEs to a node, PE 1 has had no cause to connect to PE 2 when that is stopped.
SCENARIO(first_call_to_stopped_pe) {
  static int process, stopped;
  process = getpid();
  shmem_init();
  shmem_barrier_all();
  if (shmem_my_pe() == 0) {
    const int target = shmem_int_g(&process, 2);
    REQUIRE(kill(target, SIGSTOP) == 0);
    shmem_int_p(&stopped, 1, 1);
    shmem_quiet();
    pause_milliseconds(1000 * atoi(argument(0)));
    REQUIRE(kill(target, SIGCONT) == 0);
  } else if (shmem_my_pe() == 1) {
    shmem_int_wait_until(&stopped, SHMEM_CMP_EQ, 1);
    shmem_long_atomic_inc(&count, 2);
  }
  shmem_finalize();
  REQUIRE(count == (launched_pe() == 2));
}

// PE 0 runs the command, with PE 1's process in $PE, while the others send to PE 1 and each other.
SCENARIO(during_traffic) {
  static int process, over;
  process = getpid();
  shmem_init();
  shmem_barrier_all();
  if (shmem_my_pe() == 0) {
    char text[16];
    snprintf(text, sizeof text, "%d", shmem_int_g(&process, 1));
    setenv("PE", text, 1);
    REQUIRE(system(argument(0)) == 0);
    shmem_int_atomic_set(&over, 1, 0);
  } else {
    const int partner = shmem_my_pe() == 1 ? 2 : 1;
    for (long round = 0; shmem_int_atomic_fetch(&over, 0) == 0; ++round) {
      shmem_long_put(inbox, inbox + kWords / 2, kWords / 2, partner);
      REQUIRE(shmem_long_atomic_fetch_inc(&count, partner) == round);
      pause_milliseconds(1);
    }
  }
  shmem_finalize();
}
