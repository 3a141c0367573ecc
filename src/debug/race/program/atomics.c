#include "atomics.h"

ATOMICS(8, uint8_t)
ATOMICS(16, uint16_t)
ATOMICS(32, uint32_t)
ATOMICS(64, uint64_t)

void __tsan_atomic_thread_fence(int order) {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  pgas_race_event_v1(0, 0, SITE, (uintptr_t)order, PGAS_RACE_FENCE);
}

void __tsan_atomic_signal_fence(int order) { (void)order; }
