#include "caf/image_states.hpp"

#include "caf/agreement.hpp"
#include "caf/heaps.hpp"

namespace pgas::caf {

void require_active(ImageState state, int image) {
  Absences{.stopped = state == ImageState::kStopped ? image : 0,
           .failed = state == ImageState::kFailed ? image : 0}
      .check();
}

ImageStates::ImageStates() : word_(symmetric_zeros<int>()) {}

void ImageStates::publish(ImageState state) noexcept {
  shmem_int_atomic_swap(word_, static_cast<int>(state), shmem_my_pe());
}

ImageState ImageStates::of(int pe) const noexcept {
  return static_cast<ImageState>(shmem_int_atomic_fetch(word_, pe));
}

std::vector<int> ImageStates::images_in(ImageState state, const Team& team) const {
  std::vector<int> words(team.pes().size());
  for (size_t rank = 0; rank < words.size(); ++rank) {
    shmem_int_atomic_fetch_nbi(&words[rank], word_, team.pes()[rank]);
  }
  shmem_quiet();
  std::vector<int> images;
  for (size_t rank = 0; rank < words.size(); ++rank) {
    if (words[rank] == static_cast<int>(state)) images.push_back(static_cast<int>(rank) + 1);
  }
  return images;
}

}  // namespace pgas::caf
