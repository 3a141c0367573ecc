// Decides which races are printed, by which PE, and what becomes of the job.
#pragma once

#include <set>

#include "core/config/settings.hpp"
#include "debug/mode.hpp"
#include "debug/race/history.hpp"
#include "debug/race/objects.hpp"
#include "debug/race/sites.hpp"

namespace pgas::debug::race {

class Reporter {
 public:
  // PE 0 has a table with the hashes of what has been printed.
  static constexpr size_t kMostReports = 4096;
  static constexpr size_t kSharedBytes = kMostReports * sizeof(uint32_t);

  Reporter(const JobParts& parts, Location shared, RaceChoice choice, const Sites& sites,
           const Objects& objects) noexcept
      : parts_(parts), shared_(shared), choice_(choice), sites_(sites), objects_(objects) {}

  void mark_as_intended(Interval bytes) { intended_.add(bytes); }
  void unmark(Interval bytes) { intended_.remove(bytes); }

  // It may end the job.
  void report(const History::Clash& clash, const Event& later);

  // Collective.
  void summarize(size_t overflows);

 private:
  bool is_first_to_claim(size_t hash);

  const JobParts& parts_;
  Location shared_;
  RaceChoice choice_;
  const Sites& sites_;
  const Objects& objects_;
  Intervals intended_;
  std::set<std::tuple<int, SiteId, int, SiteId, bool>> seen_;
  int64_t sure_ = 0;
  int64_t possible_ = 0;
};

}  // namespace pgas::debug::race
