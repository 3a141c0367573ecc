/* Finds the primes below a limit with a manager and workers, who talk by tagged messages.
 *
 * PE 0 hands out ranges of numbers. They differ in cost, so the next range goes to whichever worker
 * answers first. An answer is a list of primes, and its receipt tells the length and the sender.
 *
 *   oshcc -O2 primes.c -o primes && oshrun ./primes [LIMIT] */
#include <pgas/am.h>
#include <stdbool.h>

#include "common.h"

enum { MANAGER = 0, RANGE_LENGTH = 10000 };
enum Tag { TAG_RANGE, TAG_PRIMES, TAG_STOP };
static const uint64_t EXACT_TAG = 0, ANY_TAG = UINT64_MAX; /* The bits that a receive ignores. */

struct Range {
  long begin, end;
};

static pgas_channel channel;

static void require(pgas_status status) {
  if (status == PGAS_OK) return;
  fprintf(stderr, "PE %d: %s\n", shmem_my_pe(), pgas_status_text(status));
  shmem_global_exit(EXIT_FAILURE);
}

static bool is_prime(long number) {
  for (long divisor = 2; divisor * divisor <= number; divisor++) {
    if (number % divisor == 0) return false;
  }
  return number >= 2;
}

/* Returns how many primes it wrote. */
static size_t search(struct Range range, long* primes) {
  size_t count = 0;
  for (long number = range.begin; number < range.end; number++) {
    if (is_prime(number)) primes[count++] = number;
  }
  return count;
}

static void work(void) {
  while (true) {
    struct Range range;
    pgas_receipt receipt;
    require(pgas_recv(channel, MANAGER, 0, ANY_TAG, &range, sizeof range, &receipt));
    if (receipt.tag == TAG_STOP) return;

    long primes[RANGE_LENGTH];
    const size_t count = search(range, primes);
    require(pgas_send(channel, MANAGER, TAG_PRIMES, primes, count * sizeof *primes));
  }
}

static struct Range take_range(struct Range* rest) {
  const long begin = rest->begin;
  rest->begin = rest->end - begin > RANGE_LENGTH ? begin + RANGE_LENGTH : rest->end;
  return (struct Range){begin, rest->begin};
}

/* Gives the worker a range, or dismisses it if none is left. Returns whether it will answer. */
static bool assign(int worker, struct Range* rest) {
  if (rest->begin == rest->end) {
    require(pgas_send(channel, worker, TAG_STOP, NULL, 0));
    return false;
  }
  const struct Range range = take_range(rest);
  require(pgas_send(channel, worker, TAG_RANGE, &range, sizeof range));
  return true;
}

static void record(const long* primes, size_t count, char* times_found) {
  for (size_t i = 0; i < count; i++) times_found[primes[i]]++;
}

static void manage(long limit, char* times_found) {
  struct Range rest = {0, limit};
  long primes[RANGE_LENGTH];
  int busy = 0;
  for (int worker = 1; worker < shmem_n_pes(); worker++) busy += assign(worker, &rest);

  while (busy > 0) {
    pgas_receipt receipt;
    require(
        pgas_recv(channel, PGAS_ANY_PE, TAG_PRIMES, EXACT_TAG, primes, sizeof primes, &receipt));
    if (!assign(receipt.source, &rest)) busy--;
    record(primes, receipt.bytes / sizeof *primes, times_found);
  }

  /* Only a manager without workers has anything left. */
  while (rest.begin < rest.end) record(primes, search(take_range(&rest), primes), times_found);
}

static char* zeros(long count) {
  char* block = calloc((size_t)count, 1);
  if (!block) require(PGAS_ERR_MEMORY);
  return block;
}

/* The sieve of Eratosthenes says which numbers should have been found, once each. */
static bool check_and_print(long limit, const char* times_found) {
  char* crossed_out = zeros(limit);
  long count = 0, mistakes = 0;
  for (long number = 0; number < limit; number++) {
    const bool prime = number >= 2 && !crossed_out[number];
    for (long multiple = number * number; prime && multiple < limit; multiple += number) {
      crossed_out[multiple] = 1;
    }
    count += times_found[number];
    mistakes += times_found[number] != prime;
  }
  free(crossed_out);
  printf("%ld primes below %ld on %d PEs: %s\n", count, limit, shmem_n_pes(),
         mistakes == 0 ? "correct" : "WRONG");
  return mistakes == 0;
}

int main(int argc, char** argv) {
  shmem_init();
  if (argc > 2) stop("usage: primes [LIMIT]");
  const long limit = argc > 1 ? parse_argument("LIMIT", argv[1], 1, 1000000000) : 5000000;
  require(pgas_channel_open(SHMEM_TEAM_WORLD, 0, &channel));

  bool correct = true;
  if (shmem_my_pe() == MANAGER) {
    char* times_found = zeros(limit);
    manage(limit, times_found);
    correct = check_and_print(limit, times_found);
    free(times_found);
  } else {
    work();
  }
  shmem_finalize();
  return correct ? EXIT_SUCCESS : EXIT_FAILURE;
}
