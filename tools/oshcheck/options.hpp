#pragma once

#include <span>
#include <string_view>

namespace pgas::oshcheck {

inline constexpr std::string_view kUsage = R"(Usage: oshrun [OPTION...] oshcheck [OPTION...]
Describes the hosts of a job, checks the network between them, and measures it.

  --seconds=S      run each check and each measurement for S seconds (2)
  --slow-factor=F  call a link slow if its bandwidth is F times too low,
                   or its latency 2F times too high (1.5)
  --timeout=S      end the job if a step overruns by S seconds (60)
  --version        print the version
  --help           print this help
)";

struct Options {
  // Throws if an argument is wrong.
  static Options parse(std::span<char* const> arguments);

  double seconds = 2;
  double slow_factor = 1.5;
  double timeout = 60;
  bool help = false;
  bool version = false;
};

}  // namespace pgas::oshcheck
