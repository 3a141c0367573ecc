#include "caf/seeds.hpp"

#include <shmemx.h>

#include <random>

namespace pgas::caf {

Seeds::Seeds() {
  std::random_device entropy;
  of_this_run_ = std::uniform_int_distribution<uint64_t>()(entropy);
  shmemx_broadcast(SHMEM_TEAM_WORLD, &of_this_run_, sizeof of_this_run_, 0);
}

void Seeds::generate(std::span<uint32_t> seed, bool repeatable, bool image_distinct) {
  const uint64_t run = repeatable ? 0 : of_this_run_;
  const uint32_t call = repeatable ? 0 : ++(image_distinct ? distinct_calls_ : shared_calls_);
  const auto image = static_cast<uint32_t>(image_distinct ? shmem_my_pe() + 1 : 0);
  std::seed_seq{static_cast<uint32_t>(run), static_cast<uint32_t>(run >> 32), call, image}.generate(
      seed.begin(), seed.end());
}

}  // namespace pgas::caf
