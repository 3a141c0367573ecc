#pragma once

#include <sched.h>

#include <deque>
#include <string_view>

#include "core/os/thread.hpp"
#include "core/progress/waiter.hpp"
#include "net/worker.hpp"

namespace pgas::net {

// Private memory that PEs of other nodes can read for as long as this lives.
struct TemporaryRegion {
  uint64_t key = kNoKey;
  LocalRegions::Pointer region{};
};

// The one way to other nodes, over any driver: a pool of workers, this PE's registered memory, and
// the service thread. Any thread may call anything, and no call waits for the network.
//
// An operation is accepted (true) or refused (false). A refused one had no effect, and is worth
// trying again after a poll. An accepted one finishes with no help from the target's program, in
// any order unless a fence says otherwise. Its local buffer is the engine's until its request is
// done or, if it has none, until a flush.
class Engine final : public ProgressSource, public Waiter::Deputy {
 public:
  struct Config {
    DriverConfig job;
    std::function<Address(int pe)> address_of;  // It may have to wait for another host.
    int workers;
    bool adapter_atomics;
    const Placement& placement;
    const AddressMap& addresses;
    WakeWord& wake_word;
    Counters& counters;
    cpu_set_t cpus;  // For the service thread.
    // Ends the job, from the service thread. It returns if the job is ending anyway.
    std::function<void(std::string_view cause)> fail;
    Tuning tuning{};
  };

  // The adapter is listening, and outlives the engine.
  Engine(Adapter& adapter, Config config);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  // ---- Contexts. The first worker is the one that every wait polls. ----

  Worker& first_worker() noexcept { return workers_.front(); }
  // Each call takes the next worker in turn.
  FlowSet& add_flow_set();

  // ---- Operations ----

  // A put or a get. If its buffer is worth registering, that happens before any lock is taken.
  bool transfer(FlowSet& set, int pe, Command command);

  // A put of `word` and then `rest`, in which the word lands last, and whole. The words of one flow
  // land in order, and after all that a fence has put before them, but perhaps only when the target
  // polls. Only flush_everything() waits for them, and `rest` is the engine's until they land.
  // One with no `rest` is never refused, as its sender may make no further call.
  static bool put_notify(FlowSet& set, int pe, Location dest, uint64_t word,
                         std::span<const std::byte> rest);
  void set_listener(const NotifyListener& listener) { first_worker().set_listener(listener); }

  // Adds to `request` all operations of all contexts so far, notifications too.
  void flush_everything(Request& request);

  // ---- Memory ----

  // Then registered memory is pinned.
  bool has_rdma() const noexcept { return shared_.capabilities.rdma; }

  // Opens more of this PE's memory to peers. Throws if it cannot.
  void register_memory(Location start, std::span<std::byte> memory);
  // For memory that no peer uses any more, and whose location is never used again.
  void unregister_memory(Location start);
  // Replaces a region by `parts` of it, which peers may go on using meanwhile. The old one must be
  // kept until `recalled` is done. If it throws, nothing has changed.
  LocalRegions::Pointer shrink_region(Location start, std::span<const Interval> parts,
                                      Request& recalled);

  // Empty if the memory cannot be registered.
  std::optional<TemporaryRegion> expose(std::span<const std::byte> memory);

  // ---- Progress, and the end ----

  bool poll() override;
  bool poll_all();
  void prepare_to_sleep() override;
  void wait_begins() override { first_worker().wait_begins(); }
  void wait_ends() override { first_worker().wait_ends(); }

  // From now on a peer that goes away has finished, not failed.
  void expect_departures() noexcept { shared_.error.ignore_from_now_on(); }

  // For a process that exits while the engine runs. It gives what is queued a moment to leave. Once
  // it returns, nothing calls a driver any more, but for Connection::write_inline().
  void halt() noexcept;

 private:
  LocalRegions::Pointer region_for(const Command& transfer);
  void serve(const std::stop_token& stop);

  Shared shared_;
  std::function<void(std::string_view cause)> fail_;
  std::deque<Worker> workers_;
  std::atomic<size_t> flow_sets_added_ = 0;
  Thread service_thread_;
};

}  // namespace pgas::net
