#pragma once

#include <cstdint>
#include <optional>

#include "rma/router.hpp"

namespace pgas::debug {

// Questions that PE 0 puts to all PEs, down a binomial tree, and whose answers are combined with
// "and" on the way back. It is for one thread at a time, and waits for nothing but the network.
class Waves {
 public:
  static constexpr size_t kSharedBytes = 33 * sizeof(uint64_t);

  // `words` has kSharedBytes of the library segment.
  Waves(Router& router, Location words) noexcept : router_(router), words_(words) {}

  // Any PE may ask for waves. The request travels up as each PE on the way calls pass_on().
  void request() noexcept { requested_ = true; }
  bool are_requested() const noexcept { return requested_; }

  // For PE 0, once the previous wave has been answered. Each wave carries one flag.
  void start(bool flag);

  // Passes on a request or a new wave.
  void pass_on();

  // Whether this PE has a wave that it has yet to answer, and that wave's number and flag.
  bool is_asked() const noexcept { return number() != answered_; }
  uint64_t number() const noexcept { return wave_ / 2; }
  bool flag() const noexcept { return wave_ % 2 != 0; }

  // Does nothing until the children have answered. Then it returns the answer of the subtree.
  std::optional<bool> try_answer(bool own);

 private:
  void send_down();
  template <class Visit>
  void for_each_child(Visit visit) const;

  Router& router_;
  Location words_;
  bool requested_ = false;
  bool request_passed_on_ = false;
  uint64_t wave_ = 0;  // Twice its number, plus its flag.
  uint64_t answered_ = 0;
};

}  // namespace pgas::debug
