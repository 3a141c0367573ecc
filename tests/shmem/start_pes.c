/* A program in the old style, which never finalizes: start_pes must see to that at exit. */
#include <mpp/shmem.h>
#include <stdio.h>
#include <stdlib.h>

static int received = -1;
static int expected;

static void require(int condition, const char* what) {
  if (condition) return;
  fprintf(stderr, "failed: %s\n", what);
  _Exit(EXIT_FAILURE);
}

static int is_initialized(void) {
  int initialized = -1;
  shmem_query_initialized(&initialized);
  return initialized;
}

/* Registered before start_pes, so it runs after any handler that start_pes registers. */
static void check_after_exit(void) {
  require(!is_initialized(), "exit finalizes, however often start_pes was called");
  require(received == expected, "the finalize at exit completes puts");
}

int main(void) {
  require(!is_initialized(), "the library is not initialized at first");
  atexit(check_after_exit);
  start_pes(0);
  start_pes(1000);
  require(is_initialized(), "start_pes initializes");

  expected = (_my_pe() + _num_pes() - 1) % _num_pes();
  shmem_int_p(&received, _my_pe(), (_my_pe() + 1) % _num_pes());
  return EXIT_SUCCESS;
}
