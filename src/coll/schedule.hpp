// One member's part in a collective, as a list of steps that messages can carry out later.
#pragma once

#include <cstddef>
#include <vector>

namespace pgas::coll {

// Sends one part of the member's buffer and receives another. It starts when the last has ended.
struct Step {
  static constexpr int kNobody = -1;

  struct Part {
    int rank = kNobody;
    size_t offset = 0;
    size_t bytes = 0;
  };

  // What becomes of the bytes received: they replace the buffer's, or are an operand beside them.
  enum class Use { kReplace, kLeftOperand, kRightOperand };

  Part sent{};
  Part received{};
  Use use = Use::kReplace;
};

using Schedule = std::vector<Step>;

// These add to `steps`, a number that grows with the logarithm of `size`.

// By dissemination.
void plan_barrier(Schedule& steps, int rank, int size);

// Down a binomial tree.
void plan_broadcast(Schedule& steps, int rank, int size, int root, size_t bytes);

// By recursive doubling, or for much data by halving and then doubling. Only results of adjoining
// ranks are ever combined, so the operator need not commute.
void plan_reduction(Schedule& steps, int rank, int size, size_t count, size_t element_bytes);

}  // namespace pgas::coll
