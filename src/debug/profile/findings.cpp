#include <fmt/format.h>

#include <numeric>
#include <optional>

#include "debug/profile/profile.hpp"

namespace pgas::debug {
namespace {

using Finding = std::optional<std::string>;
using Pe = Profile::Pe;

// A smaller share of the run is not reported.
constexpr double kNoticeable = 0.1;

std::string percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

const Pe& pe_of(const Profile& profile, int pe) { return profile.pes[static_cast<size_t>(pe)]; }

uint64_t total_of(const Profile& profile, Counter Counters::*counter) {
  const auto index = static_cast<size_t>(
      std::ranges::find(kCounterNames, counter, &CounterName::counter) - kCounterNames.begin());
  uint64_t total = 0;
  for (const Pe& pe : profile.pes) total += pe.counters[index];
  return total;
}

Finding missing(const Profile& profile) {
  if (profile.missing.empty()) return std::nullopt;
  return fmt::format(
      "The records of {} are missing, as they did not arrive in time after shmem_global_exit. "
      "Their time shows as computing.",
      profile.missing);
}

Finding hot_spot(const Profile& profile) {
  constexpr double kHot = 2.5;  // As a multiple of the other PEs' mean.
  constexpr uint64_t kFewOperations = 100;
  const int top = profile.top_pe([](const Pe& pe) { return pe.received.operations; });
  const auto [operations, bytes, waiting] = pe_of(profile, top).received;
  const double all =
      profile.sum([](const Pe& pe) { return static_cast<double>(pe.received.operations); });
  const auto own = static_cast<double>(operations);
  if (pe_of(profile, top).senders < 2 || operations < kFewOperations ||
      own * (profile.n_pes() - 1) < kHot * (all - own)) {
    return std::nullopt;
  }
  return fmt::format("PE {} is a hot spot: it is the target of {} of all operations between PEs.",
                     top, percent(own / all));
}

Finding credits(const Profile& profile) {
  const int top = profile.top_pe(&Pe::stalled_shares);
  const double share =
      pe_of(profile, top).stalled_shares / std::max(pe_of(profile, top).senders, 1);
  if (share < kNoticeable) return std::nullopt;
  const bool backlog =
      total_of(profile, &Counters::backlog_waits) > total_of(profile, &Counters::credit_waits);
  return fmt::format(
      "The senders to PE {} waited {} of the run for {}, or have it call pgas_progress more often.",
      top, percent(share),
      backlog ? "its backlog to drain; see PGAS_AM_BACKLOG" : "credits; see PGAS_AM_MAILBOX_SIZE");
}

// Compares shares of each PE's own run, as the runs differ a little in length.
Finding imbalance(const Profile& profile) {
  constexpr double kUneven = 1.25;
  if (!profile.missing.empty()) return std::nullopt;
  const auto computing = [](const Pe& pe) { return pe.computing() / pe.elapsed; };
  const auto waiting = [](const Pe& pe) { return pe.time.waiting / pe.elapsed; };
  const int top = profile.top_pe(computing);
  const auto of_the_others = [&](auto share) {
    return (profile.sum(share) - share(pe_of(profile, top))) / std::max(profile.n_pes() - 1, 1);
  };
  const double most = computing(pe_of(profile, top));
  const double mean = of_the_others(computing);
  if (of_the_others(waiting) < kNoticeable || most < std::max(kUneven * mean, mean + kNoticeable)) {
    return std::nullopt;
  }
  return fmt::format(
      "The work is uneven: PE {} computes for {} of the run and the others for {}, so they wait "
      "for {} of it.",
      top, percent(most), percent(mean), percent(of_the_others(waiting)));
}

Finding costly_call(const Profile& profile) {
  const auto costliest = std::ranges::max_element(
      profile.calls, {}, [](const auto& entry) { return entry.second.time.in_calls; });
  if (costliest == profile.calls.end()) return std::nullopt;
  const auto [in_calls, waiting] = costliest->second.time;
  const double share = in_calls / profile.pe_seconds();
  if (share < 2 * kNoticeable) return std::nullopt;
  return fmt::format("{} takes {} of the run, and {} of that is waiting.", costliest->first,
                     percent(share), percent(waiting / in_calls));
}

Finding small_transfers(const Profile& profile) {
  constexpr size_t kUpTo64Bytes = 7;
  constexpr double kManyEachSecond = 100'000;
  uint64_t small = 0;
  for (const Pe& pe : profile.pes) {
    // Skips the last kind, messages, as their channel already packs them.
    for (size_t kind = 0; kind < pe.sizes.size() - 1; ++kind) {
      small = std::accumulate(pe.sizes[kind].begin(), pe.sizes[kind].begin() + kUpTo64Bytes, small);
    }
  }
  if (small < 10'000 || static_cast<double>(small) < kManyEachSecond * profile.pe_seconds())
    return std::nullopt;
  return fmt::format(
      "{} puts, gets and atomics have 64 bytes or fewer. Profiling slows each of them. "
      "Between nodes they are packed only while they come in bursts, with no wait in between.",
      small);
}

Finding packs(const Profile& profile) {
  constexpr uint64_t kFewPacks = 10;
  const auto total = [&](Counter Counters::*it) {
    return static_cast<double>(total_of(profile, it));
  };
  if (total_of(profile, &Counters::packs) < kFewPacks) return std::nullopt;
  return fmt::format(
      "{} packs went to other nodes. On average each had {:.1f} operations or strided rows, and "
      "was {} full.",
      total_of(profile, &Counters::packs),
      total(&Counters::packed_records) / total(&Counters::packs),
      percent(total(&Counters::packed_bytes) / total(&Counters::pack_room)));
}

Finding doorbells(const Profile& profile) {
  constexpr uint64_t kOften = 100;
  const uint64_t scans = total_of(profile, &Counters::overflow_scans);
  if (scans < kOften) return std::nullopt;
  return fmt::format("A doorbell queue overflowed {} times; see PGAS_AM_DOORBELLS.", scans);
}

Finding copies(const Profile& profile) {
  const uint64_t copied = total_of(profile, &Counters::pipelined_copies);
  if (copied == 0) return std::nullopt;
  return fmt::format(
      "{} large messages could not be read in place; send them from the symmetric heap.", copied);
}

Finding oversubscription(const Profile& profile) {
  if (!profile.oversubscribed) return std::nullopt;
  return "There were more PEs than cores, so all times include waiting for a core.";
}

}  // namespace

std::vector<std::string> findings_of(const Profile& profile) {
  std::vector<std::string> findings;
  for (const auto find : {missing, hot_spot, credits, imbalance, costly_call, small_transfers,
                          packs, doorbells, copies, oversubscription}) {
    if (Finding found = find(profile)) findings.push_back(std::move(*found));
  }
  if (findings.empty())
    findings.emplace_back("Nothing: the PEs spend their time computing, and evenly.");
  return findings;
}

}  // namespace pgas::debug
