// `scenario NAME [ARGUMENT]...` runs one of many small OpenSHMEM programs.
#pragma once

#include <shmem.h>

#include "require.h"

// The body follows, and calls shmem_init and shmem_finalize itself, if at all.
#define SCENARIO(name)                                                                     \
  static void name(void);                                                                  \
  __attribute__((constructor)) static void add_##name(void) { add_scenario(#name, name); } \
  static void name(void)

void add_scenario(const char* name, void (*body)(void));

// Of the words after the scenario's name.
const char* argument(int index);
int has_argument(const char* word);

// Known before shmem_init.
int launched_pe(void);

// Collective. PE 0 tells standard error each PE's process and its parent, and then "ready".
void announce_processes(void);

void pause_milliseconds(int count);
void await_end_of_input(void);
_Noreturn void compute_for_ever(void);
