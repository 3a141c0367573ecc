#pragma once

#include <condition_variable>
#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <random>
#include <set>
#include <thread>

#include "net/driver.hpp"

namespace pgas::test {

// The hardware that a FakeNetwork imitates.
struct Hardware {
  // These have what the real drivers report, but small limits.
  static Hardware like_verbs();
  static Hardware like_verbs_with_nic_atomics();
  static Hardware like_verbs_that_reorders();
  static Hardware like_ucx_over_tcp();
  static Hardware like_ucx_with_rdma();

  // One of those, or any other combination that the contract allows.
  static Hardware any(uint64_t seed);

  net::Capabilities capabilities;
  net::ConnectionLimits limits;
  bool atomics = false;       // The job then leaves those of 64 bits to it.
  size_t queue_depth = 4;     // With so many operations posted, a connection answers kRetry.
  unsigned retry_one_in = 8;  // It also does so at random.
  int pe_without_rdma = -1;   // Its host has no adapter.
};

// A network among the PEs of one process, as a driver for the real engine. It is as unkind as
// net/driver.hpp allows: it refuses, holds back and reorders, reads buffers late, completes writes
// before they land, and raises no event that it need not. It aborts if the engine breaks the
// contract, as by using a key that has gone or a buffer that is not registered.
class FakeNetwork {
 public:
  struct Counts {
    size_t retries = 0;
    size_t overtakings = 0;
    size_t writes = 0;
    size_t bytes_written = 0;  // Whether or not they have landed.
    size_t inline_writes = 0;
    size_t reads = 0;
    size_t atomics = 0;
    size_t messages = 0;
    size_t urgent_messages = 0;
    size_t flushes = 0;
    size_t probes = 0;
    size_t most_posted = 0;  // At once, on one connection.
    size_t registrations = 0;
    size_t refusals = 0;
    size_t doorbells = 0;    // A chain of posts rings once.
    size_t connections = 0;  // Each end counts.
    size_t live_keys = 0;    // That peers have unpacked.
    size_t live_regions = 0;
    std::set<int> senders;  // Of anything but answers.
  };

  FakeNetwork(const Hardware& hardware, uint64_t seed);

  const Hardware& hardware() const noexcept { return hardware_; }
  std::unique_ptr<net::Adapter> open(int pe);
  Counts counts();
  static inline thread_local size_t retries_of_this_thread = 0;

  // ---- Faults ----

  // Nothing reaches a stopped PE until it goes on. A congested one can post nothing. Whatever is
  // sent to a dead one fails.
  enum class Health : uint8_t { kWell, kStopped, kCongested, kDead };
  void set_health(int pe, Health health);

  // Is called in each registration, which fails if it returns false.
  void on_register(std::function<bool()> hook) { on_register_ = std::move(hook); }

 private:
  class Adapter;
  class Driver;
  class Connection;
  struct Packet;

  struct Region {
    int pe;
    std::span<const std::byte> memory;
    net::MemoryAccess access;
  };

  // ---- With the mutex held ----

  bool one_in(unsigned times) { return random_() % times == 0; }
  bool has_rdma(int pe) const noexcept {
    return hardware_.capabilities.rdma && pe != hardware_.pe_without_rdma;
  }
  void check_access(uint64_t key, int pe, std::span<const std::byte> memory,
                    net::MemoryAccess access) const;
  bool may_move(const Packet& packet, const Driver* poller);
  bool move_one(const Driver* poller);
  void depart(Packet& packet);
  void arrive(Packet& packet);

  void run_adapters(const std::stop_token& stop);

  Hardware hardware_;
  std::function<bool()> on_register_;
  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::mt19937_64 random_;
  Counts counts_;
  std::map<int, Health> health_;
  std::map<uint64_t, Region> regions_;              // By key.
  uint64_t last_key_ = uint64_t{1} << 40;           // So that a key cut to 32 bits is wrong.
  std::map<std::pair<int, int>, Driver*> drivers_;  // By PE and worker.
  std::list<std::shared_ptr<Packet>> in_flight_;
  std::jthread adapters_;
};

}  // namespace pgas::test
