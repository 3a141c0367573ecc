// Where a PE waits and for whom, and a table of these states for a whole job.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/pe_set.hpp"

namespace pgas {

// Text that can lie in shared memory. What does not fit is cut off.
template <size_t Bytes>
class FixedText {
 public:
  FixedText() = default;
  FixedText(std::string_view text) noexcept { text.copy(letters_.data(), Bytes - 1); }

  std::string_view view() const noexcept {
    const std::string_view all(letters_.data(), Bytes);
    return all.substr(0, all.find('\0'));
  }

 private:
  std::array<char, Bytes> letters_{};
};

struct WaitState {
  static constexpr int kNoTeam = -1;

  // For a PE that is not waiting in a call. The table prints `state` after "is" or "are".
  static WaitState elsewhere(std::string_view state) noexcept { return {.subject = state}; }

  // Takes the PEs in ascending order. If they form more runs than `awaited` holds, none is kept.
  void await(std::span<const int> pes);
  std::vector<int> awaited_pes() const;

  FixedText<64> call{};
  FixedText<256> caller{};
  FixedText<64> subject{};  // What the call waits for. It is printed before the awaited PEs.
  int team = kNoTeam;       // In a collective, tells its group from other groups of the same PEs.
  std::array<PeSet, 32> awaited{};
};

// Takes ascending numbers, and gives "PE 3" or "PEs 0, 2-5, 8-64 by 4".
std::string name_pes(std::span<const int> pes);

// Takes one entry for each PE, and gives an indented line for each set of PEs in the same state.
std::string tabulate(std::span<const WaitState> job);

}  // namespace pgas
