#include "caf/gfortran/entry.hpp"

#include <algorithm>
#include <string_view>

#include "caf/gfortran/dialect.hpp"

namespace pgas::caf::gfortran {
namespace {

// The constants of gfortran's ISO_FORTRAN_ENV, and the number that its own ALLOCATE gives.
int stat_of(const std::exception& exception) noexcept {
  constexpr int kAnyOtherError = 3;
  const auto* error = dynamic_cast<const Error*>(&exception);
  switch (error != nullptr ? error->condition() : Condition::kOther) {
    case Condition::kUnlocked:
      return 0;
    case Condition::kLocked:
      return 1;
    case Condition::kLockedOtherImage:
      return 2;
    case Condition::kNoMemory:
      return 5014;
    case Condition::kStoppedImage:
      return kStatStoppedImage;
    case Condition::kFailedImage:
      return kStatFailedImage;
    case Condition::kUnlockedFailedImage:
      return 6002;
    default:
      return kAnyOtherError;
  }
}

}  // namespace

void start(const void* caller) noexcept {
  shmemx_name_pes("image", "images", 1);
  const Statement statement("PROGRAM", nullptr);
  try {
    check_compiler_of(caller);
    the_image = new Image;
    add_access_procedures();
  } catch (const std::exception& error) {
    fail(error.what());
  }
}

void Status::report(const std::exception& error) const noexcept {
  if (stat == nullptr) fail(error.what());
  *stat = stat_of(error);
  if (errmsg == nullptr) return;
  const size_t written = std::string_view(error.what()).copy(errmsg, errmsg_length);
  std::fill(errmsg + written, errmsg + errmsg_length, ' ');
}

}  // namespace pgas::caf::gfortran
