#include "debug/race/reporter.hpp"

#include <unistd.h>

#include <cstdlib>

#include "core/error.hpp"
#include "core/os/file.hpp"
#include "core/os/mpi.hpp"
#include "debug/race/wording.hpp"

namespace pgas::debug::race {
namespace {

Doubt doubt_about(const Event& one, const Event& other, int owner) {
  if (one.follows_shmem_ptr || other.follows_shmem_ptr) return Doubt::kPointers;
  const bool may_be_ordered =
      ends_before(one, other, owner, &Times::maybe) ||
      (one.thread != other.thread && ends_before(other, one, owner, &Times::maybe));
  return may_be_ordered ? Doubt::kThreads : Doubt::kNone;
}

// The earlier one by the program's synchronization, or else a write before a read.
bool comes_first(const Event& one, const Event& other) {
  if (starts_before(one, other, &Times::sure)) return true;
  if (starts_before(other, one, &Times::sure)) return false;
  return one.writes() != other.writes() ? one.writes() : one.thread.pe <= other.thread.pe;
}

std::string counted(int64_t count, const char* adjective) {
  return fmt::format("{} {}data race{}", count, adjective, count == 1 ? "" : "s");
}

// The C library lets an exit handler call exit, and goes on with the other handlers.
void fail_at_exit() {
  on_exit([](int status, void*) { status == 0 ? std::exit(EXIT_FAILURE) : void(); }, nullptr);
}

}  // namespace

void Reporter::report(const History::Clash& clash, const Event& later) {
  const Event& earlier = *clash.earlier;
  const std::vector<Interval> unintended = intended_.gaps_within(clash.bytes);
  if (unintended.empty()) return;
  const int pe = parts_.router.pe();
  Doubt doubt = doubt_about(earlier, later, pe);
  if (!seen_
           .emplace(+earlier.thread.pe, earlier.site, +later.thread.pe, later.site,
                    doubt == Doubt::kNone)
           .second)
    return;
  if (mpi::has_started()) doubt = Doubt::kMpi;
  const bool is_sure = doubt == Doubt::kNone;

  const auto hash_of = [&](const Event& access) {
    return std::hash<std::string_view>()(
        sites_.text_of(access.thread.pe, access.site).place.view());
  };
  const bool ends_the_job = is_sure && choice_ == RaceChoice::kYes;
  if (!is_first_to_claim(ends_the_job ? 0 : hash_of(earlier) + hash_of(later) + is_sure)) return;
  const bool in_order = comes_first(earlier, later);
  write_all(STDERR_FILENO, describe({pe, objects_.describe(unintended.front()),
                                     in_order ? earlier : later, in_order ? later : earlier, doubt},
                                    sites_));
  if (ends_the_job) parts_.abort();
  ++(is_sure ? sure_ : possible_);
}

bool Reporter::is_first_to_claim(size_t hash) {
  const auto mark = static_cast<uint32_t>(hash >> 32) | 1;
  for (size_t probe = 0; probe < 64; ++probe) {
    const Location slot = shared_ + (hash + probe) % kMostReports * sizeof mark;
    const uint32_t found =
        parts_.router.fetching<uint32_t>(0, slot, AtomicOp::kCompareSwap, mark, 0);
    if (found == 0 || found == mark) return found == 0;
  }
  return true;
}

void Reporter::summarize(size_t overflows) {
  const auto [sure, possible, forgetful] =
      parts_.world.allreduce_sum({sure_, possible_, overflows != 0 ? 1 : 0});
  if (parts_.router.pe() != 0) return;
  std::string text;
  if (sure != 0) text += fmt::format("pgas: --race has found {}\n", counted(sure, ""));
  if (possible != 0) {
    text += fmt::format("pgas: warning: --race has found {}\n", counted(possible, "possible "));
  }
  if (mpi::has_started()) {
    text +=
        "pgas: warning: --race cannot see the synchronization of MPI, so nothing that it finds "
        "fails this job\n";
  }
  if (forgetful != 0) {
    text += fmt::format(
        "pgas: warning: --race has dropped history on {} {}, and may have missed something; raise "
        "PGAS_RACE_HISTORY\n",
        forgetful, forgetful == 1 ? pe_names.one : pe_names.many);
  }
  write_all(STDERR_FILENO, text);
  if (sure != 0) fail_at_exit();
}

}  // namespace pgas::debug::race
