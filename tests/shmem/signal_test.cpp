#include <gtest/gtest.h>
#include <shmemx.h>

#include "call.h"
#include "types.h"

namespace pgas::test {
namespace {

constexpr uint64_t kStart = 0x1'0000'0005;
constexpr uint64_t kOperand = 0x8000'0000'ffff'ffff;

// A signal that holds kStart, between two guards.
uint64_t* prepare_signal(const Scene& scene) {
  std::fill_n(scene.spare<uint64_t>(), 3, kStart);
  return scene.spare<uint64_t>() + 1;
}

void await_signal(std::string_view name, uint64_t* signal, int op) {
  const uint64_t expected = op == SHMEM_SIGNAL_SET ? kOperand : kStart + kOperand;
  expect_value(name, shmem_signal_wait_until(signal, SHMEM_CMP_NE, kStart), expected);
  expect_value(name, shmem_signal_fetch(signal), expected);
  expect_elements(name, signal - 1, {kStart, expected, kStart});
}

template <class T>
void check_payload(const Scene& scene, auto call, size_t count, int op) {
  uint64_t* signal = prepare_signal(scene);
  T* dest = scene.dest<T>();
  fill_samples(dest, count + 2, kGuardSeed);
  std::vector<T> expected(dest, dest + count + 2);
  fill_samples(&expected[1], count, scene.previous());
  std::vector<T> source = samples<T>(count, scene.rank);
  scene.barrier();

  call(scene, dest + 1, source.data(), count, signal, kOperand, op, scene.next());
  if (!call.nonblocking()) fill_samples(source.data(), count, kGuardSeed);
  await_signal(call.name, signal, op);
  expect_elements(call.name, dest, expected);
  scene.quiet();
}

template <class T>
void check_put_signal(const Scene& scene, auto call) {
  check_payload<T>(scene, call, 1, SHMEM_SIGNAL_SET);
  check_payload<T>(scene, call, 19, SHMEM_SIGNAL_ADD);
}

TEST(Signal, ProvesThatItsPayloadArrived) {
  for_each_route([](const Scene& scene) {
    RMA_TYPES(TYPED_CTX, put_signal, check_put_signal);
    SIZES_AND_MEM(SIZED_CTX, put, _signal, check_put_signal);
  });
}

TEST(Signal, ProvesThatItsNonblockingPayloadArrived) {
  for_each_route([](const Scene& scene) {
    RMA_TYPES(TYPED_CTX, put_signal_nbi, check_put_signal);
    SIZES_AND_MEM(SIZED_CTX, put, _signal_nbi, check_put_signal);
  });
}

TEST(Signal, IsUpdatedAfterAnEmptyOrLargePayload) {
  for_each_route([](const Scene& scene) {
    for (const size_t bytes : {0, 200'000}) {
      check_payload<uint8_t>(scene, CTX_CALL(putmem_signal), bytes, SHMEM_SIGNAL_ADD);
      check_payload<uint8_t>(scene, CTX_CALL(putmem_signal_nbi), bytes, SHMEM_SIGNAL_SET);
    }
  });
}

TEST(Signal, CanBeSetOrAddedToAlone) {
  for_each_route([](const Scene& scene) {
    using Update = Call<void, uint64_t*, uint64_t, int>;
    for (const int op : {SHMEM_SIGNAL_SET, SHMEM_SIGNAL_ADD}) {
      const Update call = op == SHMEM_SIGNAL_SET
                              ? Update{"shmem_signal_set", shmem_signal_set, shmem_ctx_signal_set}
                              : Update{"shmem_signal_add", shmem_signal_add, shmem_ctx_signal_add};
      uint64_t* signal = prepare_signal(scene);
      scene.barrier();
      call(scene, signal, kOperand, scene.next());
      await_signal(call.name, signal, op);
    }
  });
}

// The two kinds of memory may be reached by different paths.
TEST(Signal, FollowsAPayloadInTheOtherKindOfMemory) {
  for_each_memory([](Memory memory) {
    constexpr size_t kCount = 2000;
    const Symmetric<int> dest(memory, kCount);
    const Symmetric<uint64_t> signal(other_than(memory));
    for (int round = 1; round <= 20; ++round) {
      const std::vector<int> payload = samples<int>(kCount, round);
      const auto put = round % 2 == 0 ? shmem_int_put_signal : shmem_int_put_signal_nbi;
      put(dest.data(), payload.data(), kCount, signal.data(), 1, SHMEM_SIGNAL_ADD, next_pe());
      shmem_signal_wait_until(signal.data(), SHMEM_CMP_EQ, round);
      expect_elements("payload", dest.data(), payload);
      shmem_barrier_all();
    }
  });
}

TEST(Signal, LosesNoContendedAddition) {
  for_each_world([](const Scene& scene) {
    const auto rounds = sized<uint64_t>(200);
    uint64_t* signal = prepare_signal(scene);
    scene.barrier();
    shmemx_race_begin();  // Nobody reads the data, and fences would ease the contention.
    for (uint64_t round = 0; round < rounds; ++round) {
      shmem_signal_add(signal, 1, 0);
      shmem_uint64_put_signal(scene.dest<uint64_t>() + scene.rank, &round, 1, signal, 2,
                              SHMEM_SIGNAL_ADD, 0);
    }
    shmemx_race_end();
    scene.barrier();
    EXPECT_EQ(shmem_signal_fetch(signal),
              kStart + (scene.rank == 0 ? 3 * rounds * scene.size() : 0));
  });
}

TEST(Signal, WaitComparesUnsignedAndReturnsTheValueSeen) {
  for_each_memory([](Memory memory) {
    const Symmetric<uint64_t> signal(memory, 1, kOperand);
    EXPECT_EQ(shmem_signal_wait_until(signal.data(), SHMEM_CMP_EQ, kOperand), kOperand);
    EXPECT_EQ(shmem_signal_wait_until(signal.data(), SHMEM_CMP_NE, 0), kOperand);
    EXPECT_EQ(shmem_signal_wait_until(signal.data(), SHMEM_CMP_GT, 1), kOperand);
    EXPECT_EQ(shmem_signal_wait_until(signal.data(), SHMEM_CMP_GE, kOperand), kOperand);
    EXPECT_EQ(shmem_signal_wait_until(signal.data(), SHMEM_CMP_LT, UINT64_MAX), kOperand);
    EXPECT_EQ(shmem_signal_wait_until(signal.data(), SHMEM_CMP_LE, kOperand), kOperand);
  });
}

}  // namespace
}  // namespace pgas::test
