// Teams and inquiries about images, as gfortran 16 calls them.
#include "caf/gfortran/dialect.hpp"
#include "caf/gfortran/entry.hpp"
#include "caf/gfortran/teams.hpp"

namespace pgas::caf::gfortran {
namespace {

enum class Level : int32_t { kInitial, kParent, kCurrent };

const Team& team_in(Team* const* variable) {
  return variable == nullptr ? image().team() : checked_team(*variable);
}

}  // namespace

PGAS_CAF_ENTRY(int, this_image)(Team* team) {
  if (the_image != nullptr && team == nullptr) [[likely]]
    return image().team().this_image();
  return execute("THIS_IMAGE", {}, [&] { return team_or_current(team).this_image(); });
}

PGAS_CAF_ENTRY(int, num_images)(Team* team, const int32_t* number) {
  if (the_image != nullptr && team == nullptr && number == nullptr) [[likely]]
    return image().team().size();
  return execute("NUM_IMAGES", {}, [&] {
    // Older versions pass -1 here, which is the address of no integer.
    if (reinterpret_cast<uintptr_t>(number) % alignof(int32_t) != 0) reject_other_dialect();
    return number != nullptr ? static_cast<int>(image().team().pes_of_sibling(*number).size())
                             : team_or_current(team).size();
  });
}

PGAS_CAF_ENTRY(int, image_status)(int index, Team* const* team) {
  return execute("IMAGE_STATUS", {}, [&] { return image_status(index, team_in(team)); });
}

PGAS_CAF_ENTRY(void, failed_images)(Descriptor* result, Team* const* team, const int* kind) {
  execute("FAILED_IMAGES", {},
          [&] { list_images(*result, ImageState::kFailed, team_in(team), kind); });
}

PGAS_CAF_ENTRY(void, stopped_images)(Descriptor* result, Team* const* team, const int* kind) {
  execute("STOPPED_IMAGES", {},
          [&] { list_images(*result, ImageState::kStopped, team_in(team), kind); });
}

PGAS_CAF_ENTRY(void, form_team)
(int number, Team** variable, const int* new_index, int* stat, char* errmsg, size_t length) {
  execute("FORM TEAM", {stat, errmsg, length}, [&] { form_team(number, new_index, variable); });
}

PGAS_CAF_ENTRY(void, change_team)(Team* team, int* stat, char* errmsg, size_t length) {
  execute("CHANGE TEAM", {stat, errmsg, length}, [&] { image().change_team(checked_team(team)); });
}

PGAS_CAF_ENTRY(void, end_team)(int* stat, char* errmsg, size_t length) {
  execute("END TEAM", {stat, errmsg, length}, [] { end_team(); });
}

PGAS_CAF_ENTRY(void, sync_team)(Team* team, int* stat, char* errmsg, size_t length) {
  execute("SYNC TEAM", {stat, errmsg, length}, [&] { image().sync_team(checked_team(team)); });
}

PGAS_CAF_ENTRY(Team*, get_team)(const Level* level) {
  return execute("GET_TEAM", {}, [&] {
    Team& current = image().team();
    switch (level != nullptr ? *level : Level::kCurrent) {
      case Level::kInitial:
        return &image().initial_team;
      case Level::kParent:
        return current.parent() != nullptr ? current.parent() : &current;
      case Level::kCurrent:
        return &current;
    }
    throw Error("LEVEL is not INITIAL_TEAM, PARENT_TEAM or CURRENT_TEAM");
  });
}

}  // namespace pgas::caf::gfortran
