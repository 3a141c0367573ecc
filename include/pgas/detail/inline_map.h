/* Where the memory of this PE's node neighbours is mapped. Not an interface: include <shmem.h>.
 *
 * Programs built with PGAS_INLINE read this directly, so its name, size and meaning never change.
 * A release that needs another must add that beside it. While it is all zeros, every call goes to
 * the library. */
#ifndef PGAS_DETAIL_INLINE_MAP_H
#define PGAS_DETAIL_INLINE_MAP_H

#include <stddef.h>
#include <stdint.h>

#define PGAS_INLINE_PEERS 256

/* A PE's entry is at its number modulo PGAS_INLINE_PEERS, and counts only if it names that PE. */
struct pgas_inline_peer {
  int pe;
  int pe_for_long_atomics; /* Differs from `pe` if the adapter performs 64-bit atomics. */
  uintptr_t distance;      /* From our copy of the segment to the peer's. */
};

struct pgas_inline_segment {
  uintptr_t start;
  size_t bytes; /* It may grow at any time. */
  struct pgas_inline_peer peers[PGAS_INLINE_PEERS];
};

struct pgas_inline_map {
  struct pgas_inline_segment heap, globals;
};

#ifdef __cplusplus
extern "C" {
#endif
extern __attribute__((__visibility__("default"))) struct pgas_inline_map pgas_inline_map_v1;
#ifdef __cplusplus
}
#endif

#endif
