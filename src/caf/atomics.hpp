#pragma once

#include "caf/coarray.hpp"
#include "caf/ordering.hpp"

namespace pgas::caf {

// An atomic variable of 32 bits on some image, for the atomic subroutines.
class Atom {
 public:
  enum class Update : uint8_t { kAdd, kAnd, kOr, kXor };

  Atom(const Heaps& heaps, Ordering& ordering, const Coarray& coarray, size_t offset, int pe);

  void define(int32_t value);
  int32_t ref();
  int32_t compare_and_swap(int32_t expected, int32_t value);
  void update(Update how, int32_t value);
  int32_t fetch_and_update(Update how, int32_t value);

 private:
  Range range() const noexcept { return Range::at(word_, sizeof *word_); }

  Ordering& ordering_;
  int32_t* word_;  // As the calls of pgas take it.
  int32_t* own_copy_;
  int pe_;
};

}  // namespace pgas::caf
