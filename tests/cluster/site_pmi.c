// Stands in for a site's PMI-2 library, as Slurm's does not work with every Hydra. It speaks PMI-1
// on the descriptor that SITE_PMI_FD names, or else PMI_FD.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// NOLINTBEGIN(readability-identifier-naming): PMI-2 has chosen the names.
static int server;
static char reply[2048];
static char store[256];
static int in_fence;

static int number_in(const char* variable) {
  const char* value = getenv(variable);
  return value != NULL ? (int)strtol(value, NULL, 10) : -1;
}

static int read_reply(void) {
  memset(reply, 0, sizeof reply);
  for (size_t length = 0; length == 0 || reply[length - 1] != '\n'; ++length) {
    if (length == sizeof reply - 1 || read(server, &reply[length], 1) != 1) return 1;
  }
  return strstr(reply, "rc=-") != NULL;
}

static int finish_fence(void) {
  const int failed = in_fence && read_reply();
  in_fence = 0;
  return failed;
}

__attribute__((format(printf, 1, 2))) static int ask(const char* format, ...) {
  if (finish_fence()) return 1;
  va_list arguments;
  va_start(arguments, format);
  vdprintf(server, format, arguments);
  va_end(arguments);
  return read_reply();
}

int PMI2_Init(int* spawned, int* size, int* rank, int* program) {
  server = number_in(getenv("SITE_PMI_FD") != NULL ? "SITE_PMI_FD" : "PMI_FD");
  *spawned = *program = 0;
  *size = number_in("PMI_SIZE");
  *rank = number_in("PMI_RANK");
  return ask("cmd=init pmi_version=1 pmi_subversion=1\n") || ask("cmd=get_my_kvsname\n") ||
         sscanf(strstr(reply, "kvsname="), "kvsname=%255s", store) != 1;
}

int PMI2_Job_GetId(char* job, int room) { return snprintf(job, (size_t)room, "%s", store) >= room; }

int PMI2_KVS_Put(const char* key, const char* value) {
  return ask("cmd=put kvsname=%s key=%s value=%s\n", store, key, value);
}

// Waits only at the next call, as PMI-2 allows, unless it plays Cray's library.
int PMI2_KVS_Fence(void) {
  if (finish_fence()) return 1;
  in_fence = dprintf(server, "cmd=barrier_in\n") > 0;
  return getenv("PALS_RANKID") != NULL && finish_fence();
}

int PMI2_KVS_Get(const char* job, int owner, const char* key, char* value, int room, int* length) {
  (void)owner;
  while (getenv("TEST_DEAF_LAUNCHER") != NULL) pause();
  if (ask("cmd=get kvsname=%s key=%s\n", job, key)) return 1;
  const char* found = strstr(reply, "value=");
  if (found == NULL) return 1;
  found += strlen("value=");
  *length = snprintf(value, (size_t)room, "%.*s", (int)strcspn(found, " \n"), found);
  return 0;
}

int PMI2_Abort(int all, const char* reason) {
  (void)reason;
  return dprintf(server, "cmd=abort exitcode=%d\n", all) < 0;
}

int PMI2_Finalize(void) { return ask("cmd=finalize\n"); }
// NOLINTEND(readability-identifier-naming)
