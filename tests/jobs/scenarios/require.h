#pragma once

#include <stdio.h>
#include <unistd.h>

#define REQUIRE(condition) require_at(condition, #condition, __FILE__, __LINE__)

static inline void require_at(int holds, const char* condition, const char* file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
  _exit(99);
}
