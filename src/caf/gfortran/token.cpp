#include "caf/gfortran/token.hpp"

#include "caf/gfortran/teams.hpp"

namespace pgas::caf::gfortran {

void Token::require_within(Address start, Range range) const {
  if (!coarray.has(range.begin - reinterpret_cast<uintptr_t>(start.pointer), range.size())) {
    throw Error("a subscript is out of bounds: the object is not within the coarray's {} bytes",
                coarray.bytes());
  }
}

int select_pe(const Token& token, Selector selector, bool has_stat) {
  int pe = 0;
  if (selector.team == nullptr && selector.team_number == nullptr) [[likely]] {
    pe = image().team().pe_of(selector.image);
  } else {
    const std::vector<int>& pes = selector.team != nullptr
                                      ? checked_team(*selector.team).pes()
                                      : image().team().pes_of_sibling(*selector.team_number);
    if (selector.image < 1 || selector.image > std::ssize(pes)) {
      Team::throw_no_such_image(selector.image, static_cast<int>(pes.size()));
    }
    pe = pes[static_cast<size_t>(selector.image - 1)];
    token.coarray.require_on(pe);
  }
  if (has_stat && image().states.of(pe) == ImageState::kFailed) {
    require_active(ImageState::kFailed, selector.image);
  }
  return pe;
}

}  // namespace pgas::caf::gfortran
