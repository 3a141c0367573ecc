// Input and output.
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "scenario.h"

static void write_letters(FILE* stream, char letter, long count) {
  for (long i = 0; i < count; ++i) putc_unlocked(letter, stream);
  fflush(stream);
}

// pieces COUNT LENGTH PAUSE: each PE writes a line of its own letter to both streams. The
// barriers make the pieces of all PEs interleave.
SCENARIO(pieces) {
  setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
  shmem_init();
  for (int piece = 0; piece < atoi(argument(0)); ++piece) {
    write_letters(stdout, (char)('a' + shmem_my_pe()), atol(argument(1)));
    write_letters(stderr, (char)('A' + shmem_my_pe()), atol(argument(1)));
    pause_milliseconds(atoi(argument(2)));
    shmem_barrier_all();
  }
  fputc('\n', stdout);
  fputc('\n', stderr);
  shmem_finalize();
}

// With "chatter", PE 1 prints all the while.
SCENARIO(prompt) {
  static int answered;
  shmem_init();
  if (shmem_my_pe() == 0) {
    char name[32];
    fputs("name: ", stdout);
    fflush(stdout);
    REQUIRE(fgets(name, sizeof name, stdin) != NULL);
    printf("hello, %s", name);
    shmem_int_atomic_set(&answered, 1, 1);
  }
  while (shmem_my_pe() == 1 && has_argument("chatter") &&
         !shmem_int_test(&answered, SHMEM_CMP_EQ, 1)) {
    fputs("chatter\n", stderr);
    pause_milliseconds(5);
  }
  shmem_finalize();
}

// PE 0 fills stdio's buffer, which stops in mid-line. Some time later PE 1 has news.
SCENARIO(news_after_a_full_buffer) {
  shmem_init();
  for (int i = 0; shmem_my_pe() == 0 && i < 500; ++i) puts("012345678");
  shmem_barrier_all();
  if (shmem_my_pe() == 0) await_end_of_input();
  if (shmem_my_pe() == 1) {
    pause_milliseconds(300);
    puts("news");
    fflush(stdout);
  }
  shmem_finalize();
}

// PE 0 reads last, so any other that could take the input would.
SCENARIO(count_input) {
  shmem_init();
  if (shmem_my_pe() == 0) shmem_barrier_all();
  long bytes = 0;
  while (getchar() != EOF) ++bytes;
  if (shmem_my_pe() != 0) shmem_barrier_all();
  printf("PE %d read %ld\n", shmem_my_pe(), bytes);
  shmem_finalize();
}

// Output to a stream whose number the library had taken would land in symmetric memory.
SCENARIO(closed_streams) {
  shmem_init();
  for (int stream = 0; stream <= STDERR_FILENO; ++stream) REQUIRE(fcntl(stream, F_GETFD) < 0);
  shmem_finalize();
}

SCENARIO(print_for_ever) {
  shmem_init();
  for (;;) puts("again");
}
