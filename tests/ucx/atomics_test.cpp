// What performs an atomic under PGAS_ATOMICS=nic. PEs 0 and 1 are one node, and PE 2 is another.
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <atomic>
#include <cstdint>

#include "support/job.h"

namespace {
std::atomic<int> given_to_ucx = 0;
}  // namespace

// Takes the place of UCX's own, which is loaded later and out of the global scope.
extern "C" void* ucp_atomic_op_nbx(void* endpoint, int op, const void* operand, size_t count,
                                   uint64_t address, void* key, const void* parameters) {
  static auto* const real = reinterpret_cast<decltype(&ucp_atomic_op_nbx)>(
      dlsym(dlopen("libucp.so.0", RTLD_LAZY | RTLD_NOLOAD), "ucp_atomic_op_nbx"));
  ++given_to_ucx;
  return real(endpoint, op, operand, count, address, key, parameters);
}

namespace pgas::test {
namespace {

// Each PE adds to a word of every PE. Returns how many of this PE's additions went to UCX.
template <class Word>
int count_additions_by_ucx(Memory memory) {
  const Symmetric<Word> word(memory, 1, 0);
  const int before = given_to_ucx;
  for (int pe = 0; pe < shmem_n_pes(); ++pe) shmem_atomic_add(word.data(), Word{5}, pe);
  shmem_barrier_all();
  EXPECT_EQ(word[0], 5 * shmem_n_pes());
  return given_to_ucx - before;
}

TEST(Executor, OfALongWordIsUcxEvenForItsOwnerAndANeighbour) {
  for_each_memory(
      [](Memory memory) { EXPECT_EQ(count_additions_by_ucx<long>(memory), shmem_n_pes()); });
}

TEST(Executor, OfAShortWordIsTheCpu) {
  for_each_memory([](Memory memory) { EXPECT_EQ(count_additions_by_ucx<int>(memory), 0); });
}

}  // namespace
}  // namespace pgas::test
