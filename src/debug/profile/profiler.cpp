// Counts each thread's calls and traffic, and brings them together as a Profile.
#include <algorithm>
#include <bit>
#include <fstream>
#include <unordered_map>

#include "bootstrap/wait_state.hpp"
#include "core/config/report_files.hpp"
#include "debug/profile/gather.hpp"
#include "debug/profile/per_thread.hpp"
#include "debug/profile/profile.hpp"
#include "debug/profile/recorders.hpp"

namespace pgas::debug {
namespace {

static_assert(Profile::kKindNames.size() == Transfer::kKinds);

struct CallRow {
  FixedText<64> name;
  uint64_t count = 0;
  Profile::Time time;
};

struct PeerRow {
  int pe;
  Profile::Traffic traffic;
};

struct Totals {
  std::unordered_map<const char*, CallRow> calls;
  std::unordered_map<int, Profile::Traffic> peers;
  decltype(Profile::Pe::sizes) sizes{};
  Profile::Time time;
  uint64_t stalls_seen = 0;
};

double seconds(std::chrono::nanoseconds time) {
  return std::chrono::duration<double>(time).count();
}

std::string own_command() {
  std::string command;
  std::ifstream words("/proc/thread-self/cmdline");
  for (std::string word; std::getline(words, word, '\0');) {
    command += (command.empty() ? "" : " ") + word;
  }
  return command;
}

class Profiler final : public Mode {
 public:
  Profiler(const JobParts& parts, const Stopwatch& stopwatch, std::string path)
      : parts_(parts), stopwatch_(stopwatch), path_(std::move(path)) {}

  bool transfer(const Transfer& transfer) override {
    Totals& totals = totals_.own();
    const size_t bytes = transfer.bytes + (transfer.signal ? sizeof(uint64_t) : 0);
    totals.peers[transfer.pe].add({1, bytes});
    ++totals.sizes[static_cast<size_t>(transfer.kind)]
                  [std::bit_width(std::max<size_t>(bytes, 1) - 1)];
    return false;
  }

  void leave(CallFrame& frame) noexcept override {
    Totals& totals = totals_.own();
    CallRow& row = totals.calls[frame.call()];
    if (!frame.record().continues_statement) ++row.count;
    if (frame.is_in_a_handler()) return;  // The call that runs the handler counts this time.
    const CallFrame::Record& record = frame.record();
    const Profile::Time time{seconds(record.spent), seconds(record.waited)};
    row.time.add(time);
    totals.time.add(time);
    const uint64_t stalls =
        parts_.counters.credit_waits.get() + parts_.counters.backlog_waits.get();
    if (std::exchange(totals.stalls_seen, stalls) != stalls && record.peer != CallFrame::kNobody) {
      totals.peers[record.peer].waiting_for_credits += time.waiting;
    }
  }

  void finish() override {
    const Profile::Pe own = summary();
    Profile profile(parts_.router.pe() == 0 ? parts_.router.n_pes() : 1);
    gather<Profile::Pe>(parts_, {&own, 1}, [&](int pe, auto theirs) {
      profile.pes[static_cast<size_t>(pe)] = theirs[0];
    });
    gather<CallRow>(parts_, call_rows(), [&](int pe, auto rows) {
      for (const CallRow& row : rows) add(profile, pe, row);
    });
    gather<PeerRow>(parts_, peer_rows(), [&](int pe, auto rows) {
      for (const PeerRow& row : rows) add(profile, pe, row);
    });
    if (parts_.router.pe() != 0) return;
    profile.command = own_command();
    profile.oversubscribed = parts_.router.waiter().oversubscribed();
    ReportFile(path_).write(page_of(profile));
  }

 private:
  Profile::Pe summary() const {
    Profile::Pe own;
    own.elapsed = seconds(stopwatch_.now());
    std::ranges::transform(kCounterNames, own.counters.begin(), [&](const CounterName& name) {
      return (parts_.counters.*name.counter).get();
    });
    for (const Totals& totals : totals_.all()) {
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

  std::vector<CallRow> call_rows() const {
    std::map<std::string_view, size_t> places;
    std::vector<CallRow> rows;
    for (const Totals& totals : totals_.all()) {
      for (const auto& [call, part] : totals.calls) {
        const auto [place, added] = places.try_emplace(call, rows.size());
        if (added) rows.push_back({{call}, 0, {}});
        rows[place->second].count += part.count;
        rows[place->second].time.add(part.time);
      }
    }
    return rows;
  }

  std::vector<PeerRow> peer_rows() const {
    std::map<int, Profile::Traffic> peers;
    for (const Totals& totals : totals_.all()) {
      for (const auto& [pe, traffic] : totals.peers) peers[pe].add(traffic);
    }
    std::vector<PeerRow> rows;
    rows.reserve(peers.size());
    for (const auto& [pe, traffic] : peers) rows.push_back({pe, traffic});
    return rows;
  }

  static void add(Profile& profile, int pe, const CallRow& row) {
    Profile::Call& call = profile.calls[std::string(row.name.view())];
    call.count += row.count;
    call.time.add(row.time);
    if (row.time.in_calls <= call.longest) return;
    call.longest = row.time.in_calls;
    call.longest_pe = pe;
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
  PerThread<Totals> totals_;
};

}  // namespace

std::unique_ptr<Mode> make_profiler(const JobParts& parts, const Stopwatch& stopwatch,
                                    std::string path) {
  return std::make_unique<Profiler>(parts, stopwatch, std::move(path));
}

}  // namespace pgas::debug
