#pragma once

#include <cstdint>
#include <span>

namespace pgas::caf {

// The seeds of RANDOM_INIT, which is not collective.
class Seeds {
 public:
  // Collective.
  Seeds();

  void generate(std::span<uint32_t> seed, bool repeatable, bool image_distinct);

 private:
  uint64_t of_this_run_;       // The same on all images.
  uint32_t shared_calls_ = 0;  // Only calls that give all images one seed count here.
  uint32_t distinct_calls_ = 0;
};

}  // namespace pgas::caf
