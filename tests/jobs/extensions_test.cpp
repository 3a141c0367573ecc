// How jobs that use shmemx.h end.
#include "command.h"

namespace jobs {
namespace {

void expect_refusal(const std::string& mistake, const std::string& message) {
  EXPECT_TRUE(ended(run("oshrun -n 3 scenario misuse_extension " + mistake), 1,
                    "pgas: PE 1: " + message + "\noshrun: PE 1 ended the job*"))
      << mistake;
}

TEST(Extensions, RefuseBadMemory) {
  expect_refusal("alignment", "shmemx_local_alloc: alignment 24 is not a power of two up to*");
  expect_refusal("free_foreign", "shmemx_local_free: 0x* is not a live block from this PE's*");
  expect_refusal("plain_pointer", "shmem_char_p: dest 0x* through shmemx_portable_address");
  expect_refusal("register_constant", "shmemx_register: the 8 bytes at 0x* are not all writable*");
  expect_refusal("overlap", "shmemx_register: the 8 bytes at 0x* overlap the 64 that are*");
  expect_refusal("unregister_inside", "shmemx_unregister: no registered buffer starts at 0x*");
}

TEST(Extensions, RefuseBadTransfersAndCollectives) {
  expect_refusal("no_request", "shmemx_put_nb: request is null");
  expect_refusal("dimensions", "shmemx_put_strided: dimension_count 33 is not from 0 to 32");
  expect_refusal("vast", "shmemx_get_strided: *memory*");
  expect_refusal("portable_source", "shmemx_put_strided: source 0x* is a portable address*");
  expect_refusal("index", "shmemx_gather: the index 2305843009213693952 is past the end of*");
  expect_refusal("no_indices", "shmemx_scatter: indices is null");
  expect_refusal("type", "shmemx_scatter_add: type 0 is not SHMEMX_INT32,*");
  expect_refusal("update_type", "shmemx_scatter_update: type 11 is not one of the SHMEMX_ types*");
  expect_refusal("update_op", "shmemx_scatter_update: op 0 is not one of the SHMEMX_ operators*");
  expect_refusal("floating_bits", "shmemx_scatter_update: *SHMEMX_XOR need an integer type");
  expect_refusal("zero_divisor", "shmemx_scatter_update: source[[]1] is 0, by which an integer*");
  expect_refusal("unaligned", "shmemx_scatter_add: dest 0x* is not aligned to its elements of 8*");
  expect_refusal("root", "shmemx_broadcast: root 3 is out of range: the team has PEs 0 to 2");
  expect_refusal("operator", "shmemx_reduce: combine is null");
}

TEST(Extensions, NameThePeThatUsesAnUnregisteredBuffer) {
  EXPECT_TRUE(ended(run("oshrun -n 2 scenario put_after_unregister"), 1,
                    "pgas: PE 1: shmem_long_p: *registered*"));
}

TEST(Extensions, NameCollectivesThatDiffer) {
  EXPECT_TRUE(ended(run("oshrun -n 2 scenario unlike_requests"), 1,
                    "pgas: PE 1: *started a barrier where PE 0 started a broadcast from 0\n*"));
}

TEST(Extensions, AreCompletedByFinalize) {
  EXPECT_TRUE(
      printed(run("oshrun -n 2 scenario request_left_to_finalize"), "success: 7\nsuccess: 7"));
}

}  // namespace
}  // namespace jobs
