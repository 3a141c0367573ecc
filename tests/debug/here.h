#pragma once

#include <pgas/am.h>

#include "scenario.h"

// Makes the call, having told the driver which line a report must name.
#define HERE(call) (printf("%d\n", __LINE__), fflush(stdout), call)

static inline pgas_channel open_channel(unsigned flags) {
  pgas_channel channel = NULL;
  REQUIRE(pgas_channel_open(SHMEM_TEAM_WORLD, flags, &channel) == PGAS_OK);
  return channel;
}
