/* Times messages between two PEs, beside the same work done with bare loads and stores.
 *
 *   oshcc -O2 messages.c -o messages && oshrun -np 2 ./messages [ROW...] */
#include <pgas/am.h>

#include "harness.h"

struct Line {
  pgas_channel channel;
  int id;
};

static struct Line plain, batching;
static char *source, *target, *peer_source, *private_source;
static long sent, received, checksum;

static void count_message(const pgas_message* message, void* user) {
  (void)user;
  checksum += *(const long*)message->payload;
  received++;
}

static void require(pgas_status status) {
  if (status == PGAS_OK) return;
  fprintf(stderr, "PE %d: %s\n", me, pgas_status_text(status));
  shmem_global_exit(1);
}

static void send_word(struct Line line, long word) {
  require(pgas_am_send(line.channel, peer, line.id, NULL, 0, &word, sizeof word));
}

static void am_round_trip(long count) {
  for (const long end = sent + count; sent < end; sent++) {
    if (me == 0) send_word(plain, sent);
    while (received <= sent) pgas_progress(plain.channel, 0);
    if (me == 1) send_word(plain, sent);
  }
}

/* Ends when PE 1 has handled them all. */
static void stream(struct Line line, long count) {
  for (long i = 0; me == 0 && i < count; i++) send_word(line, i);
  require(pgas_am_barrier(line.channel));
  if (me == 1 && received != sent + count) require(PGAS_ERR_STATE);
  received = sent;
}

static void am_stream(long count) { stream(plain, count); }
static void am_stream_batched(long count) { stream(batching, count); }

static void pass(int from, const char* buffer) {
  require(me == from ? pgas_send(plain.channel, peer, 0, buffer, bytes)
                     : pgas_recv(plain.channel, peer, 0, 0, target, bytes, NULL));
}

/* clang-format off */
REPEAT(tag_round_trip, pass(0, source); pass(1, source))
REPEAT(rendezvous, pass(1, source))
REPEAT(rendezvous_private, pass(1, private_source))
REPEAT(bare_copy, if (me == 0) memcpy(target, peer_source, bytes))
/* clang-format on */

static const struct Row ROWS[] = {
    {"am_round_trip", PAIR, am_round_trip, bare_round_trip, 0},
    {"tag_round_trip", PAIR, tag_round_trip, bare_round_trip, 8},
    {"am_stream", ALL, am_stream, NULL, 0},
    {"am_stream_batched", ALL, am_stream_batched, NULL, 0},
    {"rendezvous_1m", PAIR, rendezvous, bare_copy, MIB},
    {"private_1m", PAIR, rendezvous_private, bare_copy, MIB},
};

static struct Line open_line(unsigned flags) {
  struct Line line;
  require(pgas_channel_open(SHMEM_TEAM_WORLD, flags, &line.channel));
  require(pgas_am_register(line.channel, count_message, NULL, NULL, &line.id));
  return line;
}

int main(int argc, char** argv) {
  start();
  source = zeroed(MIB), target = zeroed(MIB), peer_source = shmem_ptr(source, peer);
  private_source = malloc(MIB);
  if (!private_source) require(PGAS_ERR_MEMORY);
  memset(private_source, 1, MIB);
  plain = open_line(0), batching = open_line(PGAS_CHANNEL_BATCH);
  measure_rows(ROWS, sizeof ROWS / sizeof *ROWS, argc, argv);
  free(private_source);
  shmem_finalize();
  return 0;
}
