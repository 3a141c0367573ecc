#pragma once

#include <shmemx.h>

#include <cstdlib>
#include <memory>
#include <span>

#include "am/messenger.hpp"
#include "coll/schedule.hpp"
#include "core/destroyer.hpp"

namespace pgas::am {

// What the members of a team ask for together. It works in place, in any memory.
struct CollectiveArgs {
  enum class Kind : uint8_t { kBarrier, kBroadcast, kReduction };

  Kind kind;
  std::span<std::byte> buffer{};
  int root = 0;
  size_t element_bytes = 1;
  shmemx_operator combine = nullptr;
  void* user = nullptr;
};

// One collective under way, whose steps are tagged messages on the library's own channel. It never
// waits. Once over it can be started again, and then seldom allocates.
class Collective {
 public:
  Collective(Messenger& messenger, const Router& router) noexcept
      : messenger_(messenger), lookout_(router, FinalizeWatch::Need::kNonblockingCollective) {}

  // `turn` counts the team's collectives so far. `request` is finished with the last step.
  void start(const coll::Team& team, uint32_t turn, const CollectiveArgs& errand, Request& request);

  // Returns whether anything happened. Throws if the members turn out to disagree.
  bool advance();
  bool is_over() const noexcept { return request_ == nullptr; }

 private:
  void begin(const coll::Step& step);
  bool has_received(const coll::Step& step) const noexcept;
  bool has_sent() const noexcept { return send_ == nullptr || send_->done(); }
  void require_partners(const coll::Step& step);
  void conclude(const coll::Step& step);
  void check_agreement(const coll::Step::Part& received) const;
  std::span<std::byte> scratch(size_t bytes);

  Messenger& messenger_;
  FinalizeLookout lookout_;
  const coll::Team* team_ = nullptr;
  CollectiveArgs errand_{};
  uint64_t tag_ = 0;
  Request* request_ = nullptr;

  coll::Schedule steps_;
  size_t next_ = 0;
  bool begun_ = false;
  Request* send_ = nullptr;
  Request receive_{1};
  Request sending_{1};

  std::unique_ptr<void, Destroyer<std::free>> scratch_;
  size_t scratch_bytes_ = 0;
};

}  // namespace pgas::am
