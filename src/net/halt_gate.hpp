#pragma once

#include <atomic>
#include <memory>

namespace pgas::net {

// A driver's library may shut down as soon as the process exits, so no thread may be inside it by
// then. A worker's lock keeps out most calls. Those that are made without one go through this gate.
class HaltGate {
 public:
  // Returns false, with no call, if the gate is closed.
  bool pass(const auto& call) {
    const auto leave = [](HaltGate* gate) { --gate->inside_; };
    ++inside_;
    const std::unique_ptr<HaltGate, decltype(leave)> visit(this);
    if (closed_) return false;
    call();
    return true;
  }

  void close() noexcept { closed_ = true; }
  bool is_empty() const noexcept { return inside_ == 0; }

 private:
  std::atomic<int> inside_ = 0;
  std::atomic<bool> closed_ = false;
};

}  // namespace pgas::net
