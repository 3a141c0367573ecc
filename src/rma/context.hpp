#pragma once

#include <atomic>
#include <cstdint>
#include <span>

namespace pgas {

namespace net {
struct FlowSet;
}

// The scope of a fence and of a quiet. Any thread may use any context.
struct Context {
  net::FlowSet* flows = nullptr;  // Null in a job of one node.

  // How many atomics have gone to neighbours through the adapter, and how many are known complete.
  std::atomic<uint64_t> looped_back = 0;
  std::atomic<uint64_t> looped_back_and_flushed = 0;
};

// A PE, and the context in which to reach it. A bare number means the default context.
struct Target {
  Target(int number) noexcept : pe(number) {}
  Target(Context& in, int number) noexcept : context(&in), pe(number) {}

  Context* context = nullptr;
  int pe;
};

// What a flush completes.
struct FlushScope {
  // All contexts' operations, and also the notifications and the unflushed additions.
  static FlushScope everything() noexcept { return {nullptr}; }

  Context* context;
  std::span<const int> pes{};  // Empty for all.
};

}  // namespace pgas
