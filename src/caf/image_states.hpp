#pragma once

#include <cstdint>
#include <vector>

#include "caf/team.hpp"

namespace pgas::caf {

enum class ImageState : uint8_t { kActive, kStopped, kFailed };

// Throws the error condition for an image in `state`, unless that is active.
void require_active(ImageState state, int image);

// Each image shows its state in a word of its own. Telling all the others would cost every job the
// square of its size at its end.
class ImageStates {
 public:
  // Collective.
  ImageStates();

  void publish(ImageState state) noexcept;
  ImageState of(int pe) const noexcept;

  // The indices of the team's images that are in `state`, in rising order.
  std::vector<int> images_in(ImageState state, const Team& team) const;

 private:
  int* word_;
};

}  // namespace pgas::caf
