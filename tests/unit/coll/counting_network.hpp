#pragma once

#include <algorithm>
#include <cstring>
#include <set>
#include <utility>
#include <vector>

#include "net/transport.hpp"

namespace pgas::test {

// One PE's end of a network that does everything at once, and counts it.
class CountingPort final : public Network {
 public:
  struct Counts {
    size_t posts = 0;
    size_t transfers = 0;
    size_t bytes = 0;
  };

  // Ports are made in the order of their PEs.
  CountingPort(std::vector<const AddressMap*>& memories, const AddressMap& own)
      : memories_(memories) {
    memories.push_back(&own);
  }

  Counts take_counts() { return std::exchange(counts_, {}); }
  const std::set<int>& peers() const { return peers_; }

  bool put(int pe, Location dest, const void* source, size_t bytes, Completion*) override {
    std::memcpy(reach(pe, counts_.transfers, bytes).local(dest), source, bytes);
    return true;
  }
  bool get(int pe, void* dest, Location source, size_t bytes, Completion*) override {
    std::memcpy(dest, reach(pe, counts_.transfers, bytes).local(source), bytes);
    return true;
  }
  bool atomic(int pe, Location target, const Atomic& operation, void* fetched,
              Completion*) override {
    operation.apply_to(reach(pe, counts_.transfers, operation.bytes).local(target), fetched);
    return true;
  }
  bool post(int pe, Location dest, uint64_t word, std::span<const std::byte> rest) override {
    const AddressMap& target = reach(pe, counts_.posts, rest.size());
    land_post(target, nullptr, 0, dest, word, rest);
    target.wake_word(pe)->wake();
    return true;
  }

  std::unique_ptr<Exposure> expose(std::span<const std::byte>) override { return nullptr; }
  bool get_exposed(int, std::span<std::byte>, uint64_t, uint32_t, Completion&) override {
    return false;
  }
  void fence() override {}
  void quiet() override {}
  bool register_memory(Location, std::span<std::byte>) override { return true; }
  bool poll() override { return false; }
  void listen(Listener) override {}
  void expect_sleep() override {}
  void expect_departures() override {}

 private:
  const AddressMap& reach(int pe, size_t& operations, size_t bytes) {
    ++operations;
    counts_.bytes += bytes;
    peers_.insert(pe);
    return *memories_[static_cast<size_t>(pe)];
  }

  const std::vector<const AddressMap*>& memories_;
  Counts counts_;
  std::set<int> peers_;
};

}  // namespace pgas::test
