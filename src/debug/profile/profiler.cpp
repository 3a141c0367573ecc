// Counts each thread's calls and traffic, and brings them together as a Profile.
#include <algorithm>
#include <bit>
#include <cstring>
#include <deque>
#include <fstream>
#include <unordered_map>

#include "bootstrap/wait_state.hpp"
#include "core/config/report_files.hpp"
#include "debug/profile/profile.hpp"
#include "debug/profile/recorder.hpp"
#include "debug/profile/stopwatch.hpp"

namespace pgas::debug {
namespace {

static_assert(Profile::kKindNames.size() == Transfer::kKinds);

// A function of the library, and the return address of a call to it.
using Site = std::pair<const char*, uintptr_t>;

struct HashOfSite {
  size_t operator()(const Site& site) const noexcept {
    return site.second ^ std::hash<const char*>()(site.first) << 1;
  }
};

struct LineRow {
  FixedText<64> call;
  FixedText<288> place;  // A file's name, and a number.
  Profile::Cost cost;
};

struct PeerRow {
  int pe;
  Profile::Traffic traffic;
};

double seconds(std::chrono::nanoseconds time) {
  return std::chrono::duration<double>(time).count();
}

struct Totals final : Recorder::Log {
  explicit Totals(const Counters& of_the_pe) : counters(of_the_pe) {}

  void count_transfer(const Transfer& transfer, size_t bytes) override {
    peers[transfer.pe].add({1, bytes});
    ++sizes[static_cast<size_t>(transfer.kind)][std::bit_width(std::max<size_t>(bytes, 1) - 1)];
  }

  void count_call(const RecordedCall& call) override {
    const CallFrame::Record& record = call.record;
    Profile::Cost& cost = sites[{call.name, call.caller.return_address()}];
    cost.add({record.continues_statement ? 0U : 1U, record.bytes, {}});
    if (call.is_in_a_handler) return;  // The call that runs the handler counts this time.
    const Profile::Time spent{seconds(record.spent), seconds(record.waited)};
    cost.time.add(spent);
    time.add(spent);
    const uint64_t stalls = counters.credit_waits.get() + counters.backlog_waits.get();
    if (std::exchange(stalls_seen, stalls) != stalls && record.peer != CallFrame::kNobody) {
      peers[record.peer].waiting_for_credits += spent.waiting;
    }
  }

  const Counters& counters;
  std::unordered_map<Site, Profile::Cost, HashOfSite> sites;
  std::unordered_map<int, Profile::Traffic> peers;
  decltype(Profile::Pe::sizes) sizes{};
  Profile::Time time;
  uint64_t stalls_seen = 0;
};

std::string own_command() {
  std::string command;
  std::ifstream words("/proc/thread-self/cmdline");
  for (std::string word; std::getline(words, word, '\0');) {
    command += (command.empty() ? "" : " ") + word;
  }
  return command;
}

std::vector<LineRow> line_rows(const std::deque<Totals>& threads) {
  std::map<Site, Profile::Cost> sites;
  for (const Totals& totals : threads) {
    for (const auto& [site, cost] : totals.sites) sites[site].add(cost);
  }
  std::vector<LineRow> rows;
  rows.reserve(sites.size());
  for (const auto& [site, cost] : sites) {
    const std::string place = Caller(site.second).describe().substr(std::strlen("at "));
    rows.push_back({{site.first}, {place}, cost});
  }
  return rows;
}

std::vector<PeerRow> peer_rows(const std::deque<Totals>& threads) {
  std::map<int, Profile::Traffic> peers;
  for (const Totals& totals : threads) {
    for (const auto& [pe, traffic] : totals.peers) peers[pe].add(traffic);
  }
  std::vector<PeerRow> rows;
  rows.reserve(peers.size());
  for (const auto& [pe, traffic] : peers) rows.push_back({pe, traffic});
  return rows;
}

class Profiler final : public Recorder {
 public:
  Profiler(const JobParts& parts, const Stopwatch& stopwatch, std::string path)
      : parts_(parts), stopwatch_(stopwatch), path_(std::move(path)) {}

  Log& new_log() override { return threads_.emplace_back(parts_.counters); }

  void add_own(PeRecords& records) override {
    const Profile::Pe own = summary();
    records.add<Profile::Pe>({&own, 1});
    records.add<LineRow>(line_rows(threads_));
    records.add<PeerRow>(peer_rows(threads_));
  }

  void take(int pe, PeRecords& records) override {
    Profile& profile = pe == 0 ? profile_.emplace(parts_.router.n_pes()) : *profile_;
    profile.pes[static_cast<size_t>(pe)] = records.take<Profile::Pe>().at(0);
    add(profile, pe, records.take<LineRow>());
    for (const PeerRow& row : records.take<PeerRow>()) add(profile, pe, row);
  }

  void write(std::span<const int> missing_pes) override {
    Profile& profile = *profile_;
    for (const int pe : missing_pes) {
      profile.pes[static_cast<size_t>(pe)].elapsed = profile.pes[0].elapsed;
    }
    if (!missing_pes.empty()) profile.missing = name_pes(missing_pes);
    profile.command = own_command();
    profile.oversubscribed = parts_.router.waiter().oversubscribed();
    ReportFile(path_).write(page_of(profile));
  }

 private:
  Profile::Pe summary() const {
    Profile::Pe own;
    own.elapsed = seconds(stopwatch_.total().time);
    own.counters = stopwatch_.total().counters;
    for (const Totals& totals : threads_) {
      if (totals.time.in_calls > own.time.in_calls) own.time = totals.time;
      for (size_t kind = 0; kind < own.sizes.size(); ++kind) {
        std::ranges::transform(own.sizes[kind], totals.sizes[kind], own.sizes[kind].begin(),
                               std::plus());
      }
    }
    // The tasks of one thread can wait at the same time, so their sum may exceed the elapsed time.
    own.time = {std::min(own.time.in_calls, own.elapsed), std::min(own.time.waiting, own.elapsed)};
    return own;
  }

  // The compiler may have made several calls of one line.
  static void add(Profile& profile, int pe, std::span<const LineRow> rows) {
    std::map<std::string, Profile::Cost> calls;
    std::map<Profile::Line, Profile::Cost> lines;
    for (const LineRow& row : rows) {
      const std::string call(row.call.view());
      calls[call].add(row.cost);
      lines[{std::string(row.place.view()), call}].add(row.cost);
    }
    for (const auto& [call, cost] : calls) profile.calls[call].add(pe, cost);
    for (const auto& [line, cost] : lines) profile.lines[line].add(pe, cost);
  }

  static void add(Profile& profile, int pe, const PeerRow& row) {
    profile.map[profile.bin_of(pe)][profile.bin_of(row.pe)].add(row.traffic);
    if (row.pe == pe) return;
    Profile::Pe& target = profile.pes[static_cast<size_t>(row.pe)];
    target.received.add(row.traffic);
    ++target.senders;
    target.stalled_shares += std::min(
        row.traffic.waiting_for_credits / profile.pes[static_cast<size_t>(pe)].elapsed, 1.0);
  }

  const JobParts& parts_;
  const Stopwatch& stopwatch_;
  std::string path_;
  std::deque<Totals> threads_;
  std::optional<Profile> profile_;  // On PE 0.
};

}  // namespace

std::unique_ptr<Recorder> make_profiler(const JobParts& parts, const Stopwatch& stopwatch,
                                        std::string path) {
  return std::make_unique<Profiler>(parts, stopwatch, std::move(path));
}

}  // namespace pgas::debug
