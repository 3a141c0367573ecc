// Teams and inquiries about images, as gfortran 12 to 15 call them.
#include "caf/gfortran/dialect.hpp"
#include "caf/gfortran/entry.hpp"
#include "caf/gfortran/teams.hpp"

namespace pgas::caf::gfortran {
namespace {

// DISTANCE is from the draft that came before Fortran 2018.
const Team& ancestor(int distance) noexcept {
  const Team* team = &image().team();
  for (; distance > 0 && team->parent() != nullptr; --distance) team = team->parent();
  return *team;
}

}  // namespace

PGAS_CAF_ENTRY(int, this_image)(int distance) {
  if (the_image == nullptr) [[unlikely]]
    start(__builtin_return_address(0));
  return ancestor(distance).this_image();
}

// `failed` is -1 if it is absent. Otherwise it asks for the failed images, or for the others.
PGAS_CAF_ENTRY(int, num_images)(int distance, int failed) {
  if (the_image != nullptr && failed == -1) [[likely]]
    return ancestor(distance).size();
  return execute("NUM_IMAGES", {}, [&] {
    const Team& team = ancestor(distance);
    if (failed == -1) return team.size();
    const auto count = static_cast<int>(image().states.images_in(ImageState::kFailed, team).size());
    return failed != 0 ? count : team.size() - count;
  });
}

PGAS_CAF_ENTRY(int, image_status)(int index) {
  return execute("IMAGE_STATUS", {}, [&] { return image_status(index, image().team()); });
}

PGAS_CAF_ENTRY(void, failed_images)(Descriptor* result, void* /*team*/, const int* kind) {
  execute("FAILED_IMAGES", {},
          [&] { list_images(*result, ImageState::kFailed, image().team(), kind); });
}

PGAS_CAF_ENTRY(void, stopped_images)(Descriptor* result, void* /*team*/, const int* kind) {
  execute("STOPPED_IMAGES", {},
          [&] { list_images(*result, ImageState::kStopped, image().team(), kind); });
}

PGAS_CAF_ENTRY(void, form_team)(int number, Team** variable) {
  execute("FORM TEAM", {}, [&] { form_team(number, nullptr, variable); });
}

PGAS_CAF_ENTRY(void, change_team)(Team** variable) {
  execute("CHANGE TEAM", {}, [&] { image().change_team(checked_team(*variable)); });
}

PGAS_CAF_ENTRY(void, end_team)() {
  execute("END TEAM", {}, [] { end_team(); });
}

PGAS_CAF_ENTRY(void, sync_team)(Team** variable) {
  execute("SYNC TEAM", {}, [&] { image().sync_team(checked_team(*variable)); });
}

// Only gfortran 16 can compile a GET_TEAM.
PGAS_CAF_ENTRY(void, get_team)() { reject_other_dialect(); }

}  // namespace pgas::caf::gfortran
