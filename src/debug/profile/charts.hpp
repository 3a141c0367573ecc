// The page's two pictures, as SVG.
#pragma once

#include <string>

#include "debug/profile/profile.hpp"

namespace pgas::debug {

std::string traffic_map_of(const Profile& profile);
std::string time_chart_of(const Profile& profile);

}  // namespace pgas::debug
