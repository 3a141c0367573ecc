// What a job has done, as the page shows it. Times are in seconds.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/counters.hpp"

namespace pgas::debug {

struct Profile {
  // Class n is for sizes above 2^(n-1), up to 2^n.
  static constexpr size_t kSizeClasses = 64;
  static constexpr auto kKindNames = std::to_array({"Puts", "Gets", "Atomics", "Messages"});

  struct Time {
    double in_calls = 0;
    double waiting = 0;  // Included in in_calls.

    void add(const Time& other) noexcept {
      in_calls += other.in_calls;
      waiting += other.waiting;
    }
  };

  struct Traffic {
    uint64_t operations = 0;
    uint64_t bytes = 0;
    double waiting_for_credits = 0;

    void add(const Traffic& other) noexcept {
      operations += other.operations;
      bytes += other.bytes;
      waiting_for_credits += other.waiting_for_credits;
    }
  };

  struct Pe {
    double elapsed = 0;
    Time time;  // Of the PE's busiest thread.
    std::array<uint64_t, kCounterNames.size()> counters{};
    std::array<std::array<uint64_t, kSizeClasses>, kKindNames.size()> sizes{};
    Traffic received;  // From other PEs.
    int senders = 0;
    double stalled_shares = 0;  // Sums the share of each sender's run spent waiting for credits.

    double computing() const noexcept {
      return elapsed > time.in_calls ? elapsed - time.in_calls : 0;
    }
  };

  // Of some calls on one PE.
  struct Cost {
    uint64_t count = 0;
    uint64_t bytes = 0;
    Time time;

    void add(const Cost& other) noexcept {
      count += other.count;
      bytes += other.bytes;
      time.add(other.time);
    }
  };

  // Summed over the PEs.
  struct Call : Cost {
    double longest = -1;
    int longest_pe = 0;

    void add(int pe, const Cost& cost) noexcept {
      Cost::add(cost);
      if (cost.time.in_calls <= longest) return;
      longest = cost.time.in_calls;
      longest_pe = pe;
    }
  };

  // A place such as "ring.c:12", and the function that is called there.
  using Line = std::pair<std::string, std::string>;

  // The map of traffic has at most this many rows and columns, so each may stand for several PEs.
  static constexpr int kMostBins = 64;

  explicit Profile(int n_pes)
      : pes(static_cast<size_t>(n_pes)),
        pes_per_bin((n_pes + kMostBins - 1) / kMostBins),
        map(bin_of(n_pes - 1) + 1, std::vector<Traffic>(bin_of(n_pes - 1) + 1)) {}

  size_t bin_of(int pe) const noexcept { return static_cast<size_t>(pe / pes_per_bin); }
  int n_pes() const noexcept { return static_cast<int>(pes.size()); }

  double sum(double (*of)(const Pe&)) const {
    double total = 0;
    for (const Pe& pe : pes) total += of(pe);
    return total;
  }
  double pe_seconds() const {
    return sum([](const Pe& pe) { return pe.elapsed; });
  }

  // The PE for which `of` gives the highest value.
  template <class Value>
  int top_pe(Value of) const {
    return static_cast<int>(std::ranges::max_element(pes, {}, of) - pes.begin());
  }

  std::string command;
  bool oversubscribed = false;
  std::vector<Pe> pes;
  std::string missing;  // Names the PEs whose records have not arrived, if there are any.
  std::map<std::string, Call> calls;
  std::map<Line, Call> lines;
  int pes_per_bin;
  std::vector<std::vector<Traffic>> map;  // By the caller's bin, then its target's.
};

// What stands out, in plain words, and most telling first.
std::vector<std::string> findings_of(const Profile& profile);

std::string page_of(const Profile& profile);

}  // namespace pgas::debug
