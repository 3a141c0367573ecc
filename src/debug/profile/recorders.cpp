#include "debug/profile/recorders.hpp"

#include <filesystem>

#include "core/config/report_files.hpp"

namespace pgas::debug {

void add_recorders(ModeList& all, const JobParts& parts, const Settings& settings) {
  if (parts.router.pe() == 0) require_writable_reports(settings);
  parts.world.sync();  // So that the PEs' clocks start together.
  const auto& stopwatch = static_cast<Stopwatch&>(*all.emplace_back(std::make_unique<Stopwatch>()));
  // The program may change its directory.
  using std::filesystem::absolute;
  if (settings.profile) all.push_back(make_profiler(parts, stopwatch, absolute(*settings.profile)));
  if (settings.trace) all.push_back(make_tracer(parts, absolute(*settings.trace)));
}

}  // namespace pgas::debug
