#pragma once

#include "core/os/mapping.hpp"

namespace pgas::test {

// Elements that start as zeros, take no memory until they are touched, and are shared with the
// children of a fork.
template <class Element>
class SharedArray {
 public:
  explicit SharedArray(int size)
      : memory_(Mapping::shared(
            File::in_memory("shared array", static_cast<size_t>(size) * sizeof(Element)))) {}

  Element& operator[](int index) const noexcept {
    return reinterpret_cast<Element*>(memory_.data())[index];
  }

 private:
  Mapping memory_;
};

}  // namespace pgas::test
