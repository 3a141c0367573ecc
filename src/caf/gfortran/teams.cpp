#include "caf/gfortran/teams.hpp"

#include <unordered_set>

#include "caf/convert.hpp"
#include "caf/gfortran/allocation.hpp"
#include "caf/gfortran/entry.hpp"

namespace pgas::caf::gfortran {
namespace {

std::unordered_set<const Team*>& known_teams() {
  static auto& teams = *new std::unordered_set<const Team*>{&image().initial_team};
  return teams;
}

}  // namespace

Team& checked_team(Team* value) {
  if (!known_teams().contains(value)) throw Error("no FORM TEAM has defined the team variable");
  return *value;
}

const Team& team_or_current(Team* value) {
  return value == nullptr ? image().team() : checked_team(value);
}

void form_team(int number, const int* new_index, Team** variable) {
  // To Team a 0 means that there is no value, and anything below it is an error.
  const auto given = [](int value) { return value == 0 ? -1 : value; };
  Team* formed = nullptr;
  const Absences absences =
      image().form_team({given(number), new_index != nullptr ? given(*new_index) : 0}, formed);
  if (formed != nullptr) known_teams().insert(*variable = formed);
  absences.check();
}

void end_team() {
  const Team& ended = image().team();
  const Absences absences = image().end_team();
  deallocate_coarrays_of(ended);
  absences.check();
}

int image_status(int index, const Team& team) {
  constexpr std::array kStats{0, kStatStoppedImage, kStatFailedImage};
  // gfortran's own libraries call an image that never started a stopped one.
  const ImageState state =
      index > team.size() ? ImageState::kStopped : image().states.of(team.pe_of(index));
  return kStats[static_cast<size_t>(state)];
}

void list_images(Descriptor& result, ImageState state, const Team& team, const int* kind) {
  const std::vector<int> images = image().states.images_in(state, team);
  const int bytes = kind != nullptr ? *kind : 4;
  const Type type{Type::Category::kInteger, bytes, static_cast<size_t>(bytes)};
  Block data(static_cast<std::byte*>(std::malloc(std::max<size_t>(images.size() * type.bytes, 1))));
  if (data == nullptr) throw std::bad_alloc();
  convert(data.get(), type, reinterpret_cast<const std::byte*>(images.data()),
          {Type::Category::kInteger, 4, 4}, images.size());
  result.data = data.release();
  result.type = BasicType::kInteger;
  result.element_bytes = type.bytes;
  // The compiled code takes the upper bound for the size less one.
  result.lay_out(std::array{Axis{images.size(), 0, nullptr, 0}}, /*lower=*/0);
}

PGAS_CAF_ENTRY(int, team_number)(Team* team) {
  return execute("TEAM_NUMBER", {}, [&] { return team_or_current(team).number(); });
}

}  // namespace pgas::caf::gfortran
