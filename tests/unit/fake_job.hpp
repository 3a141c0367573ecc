#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <future>
#include <optional>
#include <vector>

#include "am/messenger.hpp"
#include "coll/teams.hpp"
#include "core/os/mapping.hpp"
#include "memory/registry.hpp"
#include "rma/router.hpp"
#include "unit/net/fake_network.hpp"

namespace pgas::test {

// The smallest rings and one doorbell, so that the rare paths of messaging are routine.
Settings cramped_settings();

// Likewise for the network's engine.
net::Tuning cramped_tuning();

struct JobShape {
  int pes;
  int pes_per_node;
  uint64_t seed = 1;
  std::vector<int> host_of_pe{};  // Empty if all are on one.
  Hardware hardware = Hardware::any(seed);
  int workers = 1;
  net::Tuning tuning = cramped_tuning();
  Settings settings = cramped_settings();
  int sockets = 1;  // A node's PEs take turns on them.
  bool oversubscribed = true;
  bool threaded = false;
  bool expects_no_failure = false;  // If an engine gives up, so does the process.
  std::function<net::Address(int pe)> address_of = [](int) { return net::Address(); };
};

// What the PEs of a job in one process have in common.
struct FakeHost {
  static constexpr size_t kHeapBytes = kMiB;

  FakeHost(const JobShape& of_the_job, Placement where, size_t heap_size = kHeapBytes);

  // A PE's library segment, and then its heap.
  std::span<std::byte> memory_of(int pe) const;

  JobShape shape;
  Placement placement;
  size_t heap_bytes;
  LibrarySegment segment;
  Location teams = segment.reserve(coll::Teams::kSharedBytes);
  Location staging = segment.reserve(coll::Staging::kSharedBytes);
  am::Layout messages{shape.settings, shape.pes, segment};
  Mapping memory;
};

// The layers below the runtime for one PE, which is a thread of the test.
class FakePe {
 public:
  // With no `adapter` it reaches only its own node, but for the collectives that `transport`
  // carries.
  FakePe(int pe, const FakeHost& host, std::unique_ptr<net::Adapter> adapter,
         coll::StepTransport* transport = nullptr, bool (*run_other_tasks)() = nullptr);

  int pe() const { return router_.pe(); }
  Router& router() { return router_; }
  net::Engine& engine() { return *engine_; }
  Registry& registry() { return registry_; }
  coll::Teams& teams() { return *teams_; }
  am::Messenger& messenger() { return *messenger_; }
  coll::Team& world() { return teams_->world(); }

  // Has the cause, once the engine has given up on the job.
  std::future<std::string> failure() { return failure_.get_future(); }

  template <class T>
  T* at(Location where) const {
    return reinterpret_cast<T*>(addresses_.local(where));
  }

  Counters counters;

 private:
  void start_network(const FakeHost& host);

  Registry registry_;
  AddressMap addresses_;
  std::array<std::vector<std::byte*>, 2> tables_;
  Waiter waiter_;
  Router router_;
  std::promise<std::string> failure_;
  std::unique_ptr<net::Adapter> adapter_;
  std::unique_ptr<net::Engine> engine_;
  coll::Staging staging_;
  std::optional<coll::Teams> teams_;
  std::unique_ptr<am::Messenger> messenger_;
};

// A job in one process. PEs of a node map each other. All else goes through the real engine, with
// its service thread, and a FakeNetwork.
class FakeJob {
 public:
  static constexpr size_t kHeapBytes = FakeHost::kHeapBytes;

  static constexpr Location heap(size_t offset) { return {Segment::kHeap, offset}; }

  explicit FakeJob(const JobShape& shape);

  // Runs `body` on every PE at once, and returns when all their traffic is complete.
  // A hang ends the process.
  void run(const std::function<void(FakePe&)>& body);

  FakePe& pe(int number) { return pes_[static_cast<size_t>(number)]; }
  const FakeHost& host() const { return host_; }
  FakeNetwork& network() { return network_; }

 private:
  FakeHost host_;
  FakeNetwork network_;
  std::deque<FakePe> pes_;
};

}  // namespace pgas::test
