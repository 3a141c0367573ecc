#pragma once

#include <array>
#include <atomic>
#include <cstdlib>

#include "bootstrap/launcher_bootstrap.hpp"
#include "core/placement.hpp"
#include "support/scheduler.h"
#include "unit/scale/shared_array.hpp"

namespace pgas::test {

// A barrier among tasks of a Scheduler in each of several processes.
class TaskBarrier {
 public:
  explicit TaskBarrier(int tasks) : tasks_(tasks) {}

  void arrive_and_wait() const {
    const int64_t round = arrivals_[0]++ / tasks_;
    while (arrivals_[0] / tasks_ == round) Scheduler::yield();
  }

 private:
  int tasks_;
  SharedArray<std::atomic<int64_t>> arrivals_{1};
};

// A cluster's launcher for the real bootstrap, in memory that is shared with the children of a
// fork.
class FakeLauncher {
 public:
  explicit FakeLauncher(const Placement& placement)
      : placement_(placement),
        fence_(placement.n_pes()),
        values_(placement.n_pes()),
        lookups_(placement.n_nodes()) {}

  std::unique_ptr<Bootstrap> join(int pe) const {
    return join_through([&](const auto&) { return std::make_unique<Client>(*this, pe); }, {});
  }

  // How many values the PEs on the node of `pe` have fetched from other hosts.
  std::atomic<size_t>& lookups(int pe) const { return lookups_[placement_.node_number(pe)]; }

 private:
  struct Value {
    std::atomic<size_t> key_hash;
    size_t size;
    std::array<std::byte, 512> bytes;
  };

  class Client final : public LauncherClient {
   public:
    Client(const FakeLauncher& launcher, int pe) noexcept : launcher_(launcher), pe_(pe) {}

    int rank() const noexcept override { return pe_; }
    int job_size() const override { return launcher_.placement_.n_pes(); }
    std::string host_of(int rank) const override {
      return std::to_string(launcher_.placement_.node_of(rank));
    }
    std::vector<int> local_ranks() const override {
      const PeSet node = launcher_.placement_.neighbours_of(pe_);
      std::vector<int> ranks(static_cast<size_t>(node.size));
      std::ranges::generate(ranks, [&, rank = 0]() mutable { return node.pe(rank++); });
      return ranks;
    }

    void put(const std::string& key, std::span<const std::byte> bytes) override {
      Value& value = launcher_.values_[pe_].at(puts_++);
      if (bytes.size() > value.bytes.size()) throw Error("the value of {} is too long", key);
      std::ranges::copy(bytes, value.bytes.begin());
      value.size = bytes.size();
      value.key_hash = std::hash<std::string>()(key);
    }
    std::vector<std::byte> get(int rank, const std::string& key) const override {
      if (host_of(rank) != host_of(pe_)) ++launcher_.lookups(pe_);
      for (const Value& value : launcher_.values_[rank]) {
        if (value.key_hash != std::hash<std::string>()(key)) continue;
        return {value.bytes.data(), value.bytes.data() + value.size};
      }
      throw Error("PE {} has not put {}", rank, key);
    }
    void fence() override { launcher_.fence_.arrive_and_wait(); }

    void abort_job(int /*status*/, const std::string& /*reason*/) override { std::abort(); }
    void finalize() override {}

   private:
    const FakeLauncher& launcher_;
    int pe_;
    size_t puts_ = 0;
  };

  const Placement& placement_;
  TaskBarrier fence_;
  SharedArray<std::array<Value, kKeyCount>> values_;
  SharedArray<std::atomic<size_t>> lookups_;
};

}  // namespace pgas::test
