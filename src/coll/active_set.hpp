#pragma once

#include "coll/group.hpp"

namespace pgas::coll {

// The group of one deprecated collective call. Its only memory is the caller's pSync array, which
// it finds zero and leaves zero.
class ActiveSet final : public Group {
 public:
  static constexpr size_t kSyncBytes = kMaxRounds * sizeof(uint64_t) + kSpareBytes;

  ActiveSet(Router& router, PeSet members, Location sync_words) noexcept
      : Group(router, members, sync_words + kMaxRounds * sizeof(uint64_t)),
        sync_words_(sync_words) {}

  void sync() override {
    disseminate(sync_words_, sizeof(uint64_t), [this](Location counter, int from) {
      await_count(counter, 1, from);
      // Subtracting keeps the mark of a PE that is already in the next call.
      router().fetching(router().pe(), counter, AtomicOp::kAdd, ~uint32_t{0});
    });
  }

 private:
  Location sync_words_;
};

}  // namespace pgas::coll
