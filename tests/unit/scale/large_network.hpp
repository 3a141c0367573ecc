#pragma once

#include <array>
#include <atomic>

#include "core/os/event_fd.hpp"
#include "core/placement.hpp"
#include "net/driver.hpp"
#include "unit/scale/shared_array.hpp"

namespace pgas::test {

// A fake network for thousands of PEs, whose nodes may be the children of a fork. Unlike
// FakeNetwork it is prompt and orderly, and no operation costs more in a larger job.
//
// The PEs below `real_pes` run the engine, with their memory in shared mappings. The others only
// count: they answer at once, keep nothing, and read as zeros.
class LargeNetwork {
 public:
  // What a node's PEs have done, or hold.
  enum Count : uint8_t {
    kConnections,  // Each end counts, as a queue pair does.
    kRefusals,
    kRegisteredBytes,
    kMessages,
    kTransfers,  // By RDMA.
    kProbes,
    kUpdatesCounted,  // Atomic adds of 1 that they have sent to PEs which only count.
    kCounts,
  };

  struct Config {
    const Placement& placement;
    int real_pes;
    net::Capabilities capabilities;
    net::ConnectionLimits limits;
  };

  explicit LargeNetwork(const Config& config);

  // Each PE has one worker.
  std::unique_ptr<net::Adapter> open(int pe);

  // For the node of `pe`.
  std::atomic<size_t>& count(int pe, Count what) const noexcept {
    return counts_[config_.placement.node_number(pe)][what];
  }

  // Every PE that only counts asks `pe` for a connection.
  void call_from_all(int pe);
  bool has_calls(int pe) const noexcept { return ports_[pe].calls.used > 0; }

 private:
  class Adapter;
  class Driver;
  class Connection;

  enum class Call : int32_t { kRequest, kAcceptance, kRefusal };
  enum class Armed : uint8_t { kNo, kForUrgent, kForAll };

  // Records from any process, for one reader.
  struct Queue {
    bool try_push(std::span<const std::byte> head, std::span<const std::byte> rest = {});
    std::vector<std::byte> take_all();

    std::atomic_flag busy;
    std::atomic<size_t> used;
    std::array<std::byte, 4 * kMiB> bytes;
  };

  struct Port {
    std::atomic<Armed> armed;
    Queue calls;
    Queue messages;
  };

  bool is_real(int pe) const noexcept { return pe < config_.real_pes; }
  void call(int from, int to, Call what);
  bool deliver(int to, const net::Header& header, std::span<const std::byte> payload, bool urgent);

  Config config_;
  SharedArray<std::array<std::atomic<size_t>, kCounts>> counts_;
  SharedArray<Port> ports_;
  std::vector<EventFd> events_;
};

}  // namespace pgas::test
