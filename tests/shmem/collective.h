// What the tests of collectives share: one way to call the team and the active-set forms.
#pragma once

#include <shmem.h>

#include <algorithm>
#include <array>
#include <vector>

#include "call.h"
#include "support/values.h"

namespace pgas::test {

// In elements of four bytes: none, one, on both sides of 1 KiB, and many.
inline const std::array<size_t, 9> kCounts = {
    0, 1, 2, 15, 255, 256, 257, sized<size_t>(5000), sized<size_t>(100'000)};

// The spare area starts with a pSync and its guard. A pWrk may follow.
inline constexpr size_t kPSyncElements = SHMEM_SYNC_SIZE + 1;

// One collective call, checked as early as the standard allows.
template <class T>
class Collective {
 public:
  // The caller vouches for `dest` on all members, but for `source` only on itself. So the members
  // meet before they fill their sources, and a call that reads too early finds old data.
  Collective(const Scene& scene, size_t dest_count, size_t source_count)
      : scene_(scene),
        source_count_(source_count),
        expected_(samples<T>(dest_count + 2, kGuardSeed)) {
    std::copy(expected_.begin(), expected_.end(), scene.dest<T>());
    std::fill_n(psync(), kPSyncElements, SHMEM_SYNC_VALUE);
    scene.barrier();
    fill_samples(source(), source_count, scene.rank);
  }

  [[nodiscard]] T* dest() const { return scene_.dest<T>() + 1; }
  [[nodiscard]] T* source() const { return scene_.source<T>(); }
  [[nodiscard]] long* psync() const { return scene_.spare<long>(); }
  T& expected(size_t index) { return expected_[index + 1]; }

  template <class... Parameters, class... Args>
  void run(Call<int, Parameters...> call, Args... args) {
    expect_value(call.name, call.plain(scene_.team, args...), 0);
    verify(call.name);
  }

  template <class... Parameters, class... Args>
  void run(Call<void, Parameters...> call, Args... args) {
    call.plain(args..., scene_.members.start, scene_.members.log_stride(), scene_.size(), psync());
    verify(call.name);
    verify_psync(call.name);
  }

  // Overwrites the source first, to trip up a peer that is still reading it.
  void verify(std::string_view name) {
    std::fill_n(source(), source_count_, T{});
    expect_elements(name, scene_.dest<T>(), expected_);
  }

  void verify_psync(std::string_view name) {
    scene_.barrier();
    expect_elements(name, psync(), std::vector<long>(kPSyncElements, SHMEM_SYNC_VALUE));
  }

 private:
  const Scene& scene_;
  size_t source_count_;
  std::vector<T> expected_;
};

template <class Result, class... Parameters>
constexpr bool takes_team(Call<Result, Parameters...> /*call*/) {
  return !std::is_void_v<Result>;
}

}  // namespace pgas::test
