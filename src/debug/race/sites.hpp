// The places in the program that make accesses. Each PE shows their names in its shared memory, so
// that an access needs to carry only a number.
#pragma once

#include <map>

#include "bootstrap/wait_state.hpp"
#include "debug/race/access.hpp"
#include "rma/router.hpp"

namespace pgas::debug::race {

struct SiteText {
  FixedText<64> call;  // Empty for a load or a store.
  FixedText<190> place;
  bool is_a_statement;  // Of another language, to which advice on C calls means nothing.
};

class Sites {
 public:
  static constexpr size_t kMostSites = 8192;
  static constexpr size_t kSharedBytes = kMostSites * sizeof(SiteText);

  struct Site {
    SiteId id;
    uint8_t atomic_type;
  };

  Sites(Router& router, Location shared) noexcept : router_(router), shared_(shared) {}

  // Of the calling thread's innermost call.
  Site of_this_call();

  // Of a load or a store that another PE may have to name.
  SiteId published(uintptr_t return_address) { return find({return_address, nullptr}).id; }

  SiteText text_of(int pe, SiteId site) const;

 private:
  using Origin = std::pair<uintptr_t, const char*>;  // A return address, and the function called.

  Site find(Origin origin);

  Router& router_;
  Location shared_;
  std::map<Origin, Site> known_;
};

}  // namespace pgas::debug::race
