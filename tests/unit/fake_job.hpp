#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "coll/teams.hpp"
#include "core/os/mapping.hpp"
#include "rma/router.hpp"
#include "unit/net/fake_network.hpp"

namespace pgas::test {

struct Layout {
  int pes;
  int pes_per_node;
  uint64_t seed = 1;
  std::vector<int> host_of_pe{};  // Empty if all are on one.
};

// The layers below the runtime for one PE, which is a thread of the test.
class FakePe {
 public:
  using Connect = std::function<Network&(const AddressMap& own, Waiter& waiter)>;

  static Mapping make_memory();

  FakePe(int pe, const Placement& placement, const std::vector<Mapping>& memories,
         const Connect& connect);

  int pe() const { return router_.pe(); }
  Router& router() { return router_; }
  coll::Teams& teams() { return *teams_; }
  coll::Team& world() { return teams_->world(); }

  template <class T>
  T* at(Location where) const {
    return reinterpret_cast<T*>(addresses_.local(where));
  }

 private:
  AddressMap addresses_;
  std::array<std::vector<std::byte*>, kSegmentCount> tables_;
  Waiter waiter_;
  Router router_;
  std::optional<coll::Teams> teams_;
};

// A job in one process. PEs of a node map each other; all else crosses a FakeNetwork.
class FakeJob {
 public:
  static constexpr size_t kHeapBytes = kMiB;

  static constexpr Location heap(size_t offset) { return {Segment::kHeap, offset}; }

  explicit FakeJob(const Layout& layout);

  // Runs `body` on every PE at once, and returns when all their traffic is complete.
  // A hang ends the process.
  void run(const std::function<void(FakePe&)>& body);

  FakePe& pe(int number) { return pes_[static_cast<size_t>(number)]; }
  const FakeNetwork& network() const { return network_; }

 private:
  uint64_t seed_;
  Placement placement_;
  FakeNetwork network_;
  std::vector<Mapping> memories_;
  std::deque<FakeNetwork::Port> ports_;
  std::deque<FakePe> pes_;
};

}  // namespace pgas::test
