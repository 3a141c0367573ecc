// `random_program calls|accesses SEED [REMOVED]` runs a random program, perhaps without one step.
#include "random_program.hpp"

#include <shmemx.h>

#include <cstdlib>
#include <string_view>

namespace {

using namespace random_program;

alignas(8) char array[kBytes];

// Each step has its own of these.
struct Own {
  uint64_t flag;
  long lock;
  long source;
  long result;
  char buffer[kBytes];
};
Own owns[kMostSteps];

void access(const Step& step, Own& own, shmem_ctx_t context) {
  char* start = array + step.start;
  const size_t bytes = step.end - step.start;
  switch (step.kind) {
    case Step::kLoad:
      for (size_t i = 0; i < bytes; ++i) own.buffer[i] = start[i];
      break;
    case Step::kStore:
      for (size_t i = bytes; i-- > 0;) start[i] = 1;
      break;
    case Step::kGet:
      return shmem_ctx_getmem(context, own.buffer, start, bytes, step.other);
    case Step::kGetNbi:
      return shmem_ctx_getmem_nbi(context, own.buffer, start, bytes, step.other);
    case Step::kPut:
      return shmem_ctx_putmem_nbi(context, start, own.buffer, bytes, step.other);
    case Step::kPutSignal:
      return shmem_ctx_putmem_signal(context, start, own.buffer, bytes, &own.flag, 1,
                                     SHMEM_SIGNAL_SET, step.other);
    default:
      return shmem_ctx_long_atomic_add(context, reinterpret_cast<long*>(start), 1, step.other);
  }
}

void lead(const Step& step, Own& own, shmem_ctx_t context, pgas_channel channel) {
  if (step.is_an_access()) access(step, own, context);
  if (step.kind == Step::kFence) shmem_ctx_fence(context);
  if (step.kind == Step::kQuiet) shmem_ctx_quiet(context);
  if (step.kind == Step::kPeQuiet) shmem_ctx_pe_quiet(context, &step.other, 1);
  if (step.kind == Step::kFlagPut) shmem_ctx_uint64_p(context, &own.flag, 1, step.other);
  if (step.kind == Step::kFlagAtomic) shmem_ctx_uint64_atomic_inc(context, &own.flag, step.other);
  if (step.kind == Step::kPolled) shmem_ctx_uint64_atomic_set(context, &own.flag, 1, step.pe);
  if (step.kind == Step::kMessage)
    pgas_send(channel, step.other, static_cast<uint64_t>(&own - owns), nullptr, 0);
  if (step.kind == Step::kLock) shmem_clear_lock(&own.lock);
}

void follow(const Step& step, Own& own, pgas_channel channel, shmem_ctx_t idle) {
  if (step.kind == Step::kFlagPut || step.kind == Step::kFlagAtomic)
    shmem_uint64_wait_until(&own.flag, SHMEM_CMP_EQ, 1);
  // In another context, the fetch would also prove that its fenced puts have arrived.
  while (step.kind == Step::kPolled && shmem_ctx_uint64_atomic_fetch(idle, &own.flag, step.pe) == 0)
    continue;
  if (step.kind == Step::kMessage)
    pgas_recv(channel, step.pe, static_cast<uint64_t>(&own - owns), 0, nullptr, 0, nullptr);
  if (step.kind == Step::kLock) shmem_set_lock(&own.lock);
  if (step.kind == Step::kSignalWait)
    shmem_signal_wait_until(&owns[step.start].flag, SHMEM_CMP_EQ, 1);
}

void take_part(const Step& step, Own& own) {
  if (step.kind == Step::kSync) shmem_sync_all();
  if (step.kind == Step::kBarrier) shmem_barrier_all();
  if (step.kind == Step::kReduce)
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &own.result, &own.source, 1);
  if (step.kind == Step::kBroadcast)
    shmem_long_broadcast(SHMEM_TEAM_WORLD, &own.result, &own.source, 1, step.pe);
}

}  // namespace

int main(int argc, char** argv) {
  Program program =
      Generator(static_cast<unsigned>(std::atoi(argv[2])), argv[1] == std::string_view("accesses"))
          .generate();
  if (argc > 3) program.at(static_cast<size_t>(std::atoi(argv[3]))) = kNothing;

  shmem_init();
  const int me = shmem_my_pe();
  std::array<shmem_ctx_t, 3> contexts{SHMEM_CTX_DEFAULT};
  pgas_channel channel = nullptr;
  if (shmem_ctx_create(0, &contexts[1]) != 0 || shmem_ctx_create(0, &contexts[2]) != 0 ||
      pgas_channel_open(SHMEM_TEAM_WORLD, 0, &channel) != PGAS_OK) {
    return 2;
  }
  for (Own* own = owns; const Step& step : program) {
    if (step.kind == Step::kLock && step.pe == me) shmem_set_lock(&own->lock);
    ++own;
  }
  shmem_barrier_all();
  for (Own* own = owns; const Step& step : program) {
    if (step.pe == me) lead(step, *own, contexts[static_cast<size_t>(step.context)], channel);
    if (step.other == me) follow(step, *own, channel, contexts[2]);
    take_part(step, *own++);
  }
  shmem_finalize();
}
