// Turns collective calls that do not match into an error, where they would hang or corrupt memory.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <utility>

#include "calls.hpp"
#include "error.hpp"
#include "runtime.hpp"
#include "traffic.hpp"

namespace pgas::detail {

// Each PE counts its collective calls over the world. In a constructor or destructor it also tells
// the next PE what it is doing, and at which step. If any two PEs disagree, then so do two
// neighbours in this ring, and the second of them reports it.
class [[gnu::visibility("default")]] Lockstep {
 public:
  // Starts any collective call over the world.
  static void step(const char* call) noexcept {
    progress(call);
    Lockstep& self = instance();
    self.call_ = call;
    if (++self.steps_ == self.neighbours_.step) self.compare();
  }

  // Quiesces, and checks that every PE has the same `purpose`.
  static void meet(const char* call, const std::string& purpose) noexcept {
    Lockstep& self = instance();
    self.own_.purpose = purpose;
    self.own_.step = self.steps_ + 1;
    step(call);
    post((my_pe() + 1) % n_pes(), hear, self.own_.step.load(), purpose);
    Traffic::drain();
  }

 private:
  // The purpose is written first, and stays until the meeting is over.
  struct Meeting {
    std::string purpose;
    std::atomic<uint64_t> step = 0;
  };

  // Never destroyed, as a static object's destructor may still need it.
  static Lockstep& instance() {
    static Lockstep& only = *new Lockstep;
    return only;
  }

  static void hear(uint64_t step, std::string purpose) noexcept {
    Lockstep& self = instance();
    self.neighbours_.purpose = std::move(purpose);
    self.neighbours_.step = step;
    if (self.steps_ >= step) self.compare();
  }

  void compare() const noexcept {
    const bool both_meet = own_.step == neighbours_.step;
    if (both_meet && own_.purpose == neighbours_.purpose) return;
    const std::string neighbour = std::to_string((my_pe() + n_pes() - 1) % n_pes());
    fail(call_.load(), "PE " + neighbour + " is " + neighbours_.purpose + ", but this PE is " +
                           (both_meet ? own_.purpose : "not") +
                           ". All must make the same collective calls, so none may return early");
  }

  std::atomic<uint64_t> steps_ = 0;
  std::atomic<const char*> call_ = "";
  Meeting own_;
  Meeting neighbours_;
};

}  // namespace pgas::detail
