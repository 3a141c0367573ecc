#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <random>
#include <set>
#include <vector>

#include "core/progress/waiter.hpp"
#include "memory/address_map.hpp"
#include "net/transport.hpp"

namespace pgas::test {

// A network among the PEs of one process that is as unkind as Transport allows: it refuses
// operations, holds them back, reorders those that no fence separates, touches their buffers
// only when it delivers them, and loses the hints that posts have landed.
class FakeNetwork {
 public:
  // One PE's end of it.
  class Port;

  explicit FakeNetwork(uint64_t seed) : random_(seed) {}

  size_t refusals() const { return refusals_; }
  size_t overtakings() const { return overtakings_; }
  const std::set<int>& users() const { return users_; }
  size_t lost_hints() const { return lost_hints_; }

 private:
  struct Operation {
    const Port* origin;
    int target;
    uint64_t fences_before;
    Completion* completion;
    std::function<void(const AddressMap& target)> perform;
    bool is_post = false;
    bool rings = false;
  };

  bool accept(Operation operation);
  bool deliver_one();
  void hint(const Operation& post);
  bool owes_quiet_to(const Port& port);

  std::mutex mutex_;
  std::mt19937_64 random_;
  std::vector<Port*> ports_;
  std::vector<Operation> in_flight_;
  std::set<int> users_;
  size_t refusals_ = 0;
  size_t overtakings_ = 0;
  size_t lost_hints_ = 0;
};

class FakeNetwork::Port final : public Network {
 public:
  // Ports are made in the order of their PEs.
  Port(FakeNetwork& network, const AddressMap& memory, Waiter& waiter);

  bool put(int pe, Location dest, const void* source, size_t bytes,
           Completion* completion) override;
  bool get(int pe, void* dest, Location source, size_t bytes, Completion* completion) override;
  bool atomic(int pe, Location target, const Atomic& operation, void* fetched,
              Completion* completion) override;
  bool post(int pe, Location dest, uint64_t word, std::span<const std::byte> rest) override;
  std::unique_ptr<Exposure> expose(std::span<const std::byte> memory) override;
  bool get_exposed(int pe, std::span<std::byte> dest, uint64_t address, uint32_t key,
                   Completion& completion) override;
  void listen(Listener listener) override;
  void expect_sleep() override {}
  void expect_departures() override {}
  void fence() override { ++fences_; }
  void quiet() override;
  bool register_memory(Location /*start*/, std::span<std::byte> /*memory*/) override {
    return true;
  }
  bool poll() override { return network_.deliver_one(); }

 private:
  friend class FakeNetwork;

  FakeNetwork& network_;
  const AddressMap& memory_;
  int pe_;
  Listener listener_;
  Waiter& waiter_;
  std::atomic<uint64_t> fences_ = 0;
};

}  // namespace pgas::test
