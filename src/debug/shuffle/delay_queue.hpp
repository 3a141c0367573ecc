#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <random>
#include <vector>

#include "debug/mode.hpp"

namespace pgas::debug {

// Transfers that have been started and not yet carried out. They leave in any order that their
// fences allow. It is for one thread at a time.
class DelayQueue {
 public:
  struct Delayed {
    Transfer transfer;
    uint64_t number;  // In the order of their starts.
    uint64_t fences;  // How many fences preceded it on its context.
    uint64_t lot;     // A random sort key, drawn at the start so that timing cannot change it.
    std::vector<std::byte> copy{};
  };
  using Wanted = std::function<bool(const Delayed&)>;

  DelayQueue(Router& router, std::seed_seq seed) : router_(router), random_(seed) {}

  void add(const Transfer& transfer);
  void fence(shmem_ctx_t context) { ++fences_[context]; }

  bool empty() const noexcept { return delayed_.empty(); }
  bool holds(const Wanted& wanted) const { return std::ranges::any_of(delayed_, wanted); }
  bool is_full() const noexcept;
  uint64_t next_number() const noexcept { return next_number_; }

  // Delivers one wanted transfer ahead of the rest: nearly always the newest, which is most likely
  // the flag that announces the others. Returns whether any wanted transfers are left.
  bool deliver_leader(const Wanted& wanted);
  void deliver(const Wanted& wanted);

  // Delivers the transfers that a fence orders before whatever goes to `pe` now.
  void deliver_fenced(int pe);

 private:
  std::vector<Delayed> take(const Wanted& wanted);

  Router& router_;
  std::mt19937_64 random_;
  std::vector<Delayed> delayed_;
  std::map<shmem_ctx_t, uint64_t> fences_;
  uint64_t next_number_ = 0;
  size_t copied_bytes_ = 0;
};

}  // namespace pgas::debug
