#pragma once

#include <array>
#include <cstdlib>
#include <functional>
#include <memory>
#include <span>

#include "coll/kernels.hpp"
#include "coll/push.hpp"
#include "coll/schedule.hpp"
#include "core/destroyer.hpp"
#include "rma/finalize_watch.hpp"

namespace pgas::coll {

// Carries the steps of schedules, as tagged messages. Those from one PE match in order. Nothing
// here waits, and each call completes one of its request's pending operations.
class StepTransport {
 public:
  // `may_run_ahead` says that any number of such steps may be sent before the first is received.
  virtual void send_step(int pe, uint64_t tag, std::span<const std::byte> bytes, bool may_run_ahead,
                         Request& request) = 0;
  virtual void receive_step(const Request::Pattern& from, std::span<std::byte> room,
                            Request& request) = 0;
  // Takes in all that `pe` has sent so far, even if another thread is polling.
  virtual void catch_up_with(int pe) = 0;

 protected:
  ~StepTransport() = default;
};

// What all collectives of a PE work with.
struct Setup {
  Router& router;
  // Starts the transport on its first call, so that a job of one node seldom needs it.
  std::function<StepTransport&()> transport;
  std::vector<int> sockets;    // For each PE of this node. Only their equality matters.
  Staging* staging = nullptr;  // Without it, nothing is pushed.
};

// What the members of a group ask for together. It works in place, in any memory.
struct CollectiveArgs {
  enum class Kind : uint8_t { kBarrier, kBroadcast, kReduction, kScan, kGather, kAllToAll };

  Kind kind;
  std::span<std::byte> buffer{};
  int root = 0;
  Operator op{};
  std::byte* prefix = nullptr;  // For an exclusive scan, and as long as the buffer.
  // For a reduction with one of the library's operators: what the first step reads, if the buffer
  // has not been filled with it.
  const std::byte* source = nullptr;
  // Whether all that the steps receive goes to symmetric memory and comes from other nodes, and no
  // step changes what it sends. All members must say the same.
  bool may_push = false;
};

// Runs one schedule at a time: of any collective, of any group, blocking or not. Once that is over
// it can be started again, and then seldom allocates.
class Executor {
 public:
  // Messages match by a key of this many bits, which is never 0.
  static constexpr int kKeyBits = 44;

  Executor(const Setup& setup, FinalizeWatch::Need need) noexcept
      : setup_(setup), lookout_(setup.router, need) {}

  // The caller then fills in the steps that this returns.
  Schedule& start(uint64_t key, const CollectiveArgs& args);

  // Never waits, and returns whether anything happened. Throws if the members turn out to disagree.
  bool advance();
  bool is_over() const noexcept { return concluded_ == steps_.size(); }

  // Advances until it is over, and runs handlers meanwhile.
  void wait();

 private:
  struct Exchange {
    Request send{0};
    Request receive{0};
  };

  Exchange& exchange_of(size_t step) noexcept { return exchanges_[step % exchanges_.size()]; }
  bool pushes(const Step::Part& part) const noexcept;
  bool may_begin_next() const noexcept;
  const std::byte* readable(size_t step) const noexcept;
  void begin(const Step& step, Exchange& exchange);
  void begin_pushed_receive(const Step& step, Exchange& exchange);
  bool advance_pushed_send(const Step& step);
  bool advance_pushed_receive(const Step& step, const Exchange& exchange);
  void require_partners(const Step& step, const Exchange& exchange);
  bool has_come(const Step::Part& part, const Exchange& exchange) const;
  void conclude(const Step& step);
  void combine(const Step& step, size_t skipped, std::span<std::byte> theirs) const;
  void check_agreement(const pgas_receipt& receipt, uint64_t flag, bool sizes_agree) const;
  std::span<std::byte> scratch(size_t bytes);

  const Setup& setup_;
  StepTransport* transport_ = nullptr;
  FinalizeLookout lookout_;
  CollectiveArgs args_{};
  uint64_t tag_ = 0;

  Schedule steps_;
  size_t begun_ = 0;
  size_t concluded_ = 0;
  std::array<Exchange, 8> exchanges_;  // For the steps in between.

  // A step that pushes overlaps no other. Its usual message only announces the size, which is how
  // members that disagree find out.
  PushSender push_sender_;
  PushReceiver push_receiver_;
  uint64_t announced_bytes_ = 0;
  uint64_t own_announcement_ = 0;
  size_t taken_in_ = 0;  // Of the bytes pushed to this member.
  Request ready_sent_{0};

  std::unique_ptr<void, Destroyer<std::free>> scratch_;
  size_t scratch_bytes_ = 0;
};

}  // namespace pgas::coll
