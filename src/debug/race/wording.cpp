#include "debug/race/wording.hpp"

#include "core/error.hpp"

namespace pgas::debug::race {
namespace {

using enum Access::Role;

std::string name_of(int pe) { return fmt::format("{} {}", pe_names.one, pe + pe_names.first); }

std::string name_of(ThreadId thread) {
  return name_of(thread.pe) + (thread.slot != 0 ? fmt::format(", thread {},", +thread.slot) : "");
}

std::string line_for(const Event& access, const SiteText& site) {
  return fmt::format(
      "  {} {} them {}{}\n", name_of(access.thread), access.writes() ? "wrote" : "read",
      site.call.view().empty() ? "" : fmt::format("with {} ", site.call.view()), site.place.view());
}

const char* transfers_like(const Event& access) {
  if (access.role != kTarget || !access.writes()) return "_nbi calls";
  return access.is_atomic() ? "atomics" : "puts";
}

const char* quiet_for(const Event& access) {
  return access.lane == kDefaultLane ? "shmem_quiet" : "shmem_ctx_quiet";
}

// For an access that is still open when a later one starts, by the program's own synchronization.
std::string advice_on_completion(const Race& race, const Sites& sites) {
  const Event& first = race.first;
  const Event& second = race.second;
  if (first.request != kNoLane) return "Nothing has completed the first. Wait for its request";
  const char* fence = first.lane == kDefaultLane ? "shmem_fence" : "shmem_ctx_fence";
  const bool is_fenceable = first.role == kTarget && first.kind != Access::Kind::kRead;
  if (first.thread.pe == second.thread.pe) {
    const bool fence_will_do = is_fenceable && second.role == kTarget &&
                               second.kind != Access::Kind::kRead && second.lane == first.lane;
    return fmt::format("Nothing {} the first. Call {} between them",
                       fence_will_do ? "orders the second after" : "has completed",
                       fence_will_do ? fence : quiet_for(first));
  }
  const SiteText order =
      sites.text_of(first.thread.pe, second.clock().find({first.thread, Key::Fact::kRan})->site);
  const std::string_view call = order.call.view();
  const std::string made =
      call.empty()
          ? fmt::format("{} stored a flag {}", name_of(first.thread), order.place.view())
          : fmt::format("{} called {} {}", name_of(first.thread), call, order.place.view());
  if (first.lane != kDefaultLane) {
    return fmt::format("{}, which does not complete that context's {}. Call shmem_ctx_quiet first",
                       made, transfers_like(first));
  }
  std::string remedy = "Call shmem_quiet first";
  if (call == "shmem_sync_all") {
    remedy = "Use shmem_barrier_all";
  } else if (is_fenceable && second.thread.pe == static_cast<unsigned>(race.owner) &&
             (call.empty() || call.ends_with("_p") || call.starts_with("pgas_") ||
              std::ranges::any_of(std::array{"put", "atomic", "signal"}, [&](const char* part) {
                return call.find(part) != std::string_view::npos;
              }))) {
    remedy = "Call shmem_fence first, or shmem_quiet if the two have different targets";
  }
  return fmt::format("{}, which does not complete {}. {}", made, transfers_like(first), remedy);
}

std::string advice_on(const Race& race, const Sites& sites, bool in_statements) {
  const Event& first = race.first;
  const Event& second = race.second;
  if (first.is_atomic() && second.is_atomic()) {
    return first.atomic_type != second.atomic_type
               ? "Atomics exclude each other only if they have one type"
               : "Atomics exclude each other only if their teams descend from one predefined team";
  }
  if (in_statements) return "No statement orders the two";
  if (first.is_open && starts_before(first, second, &Times::sure))
    return advice_on_completion(race, sites);
  return first.thread.pe == second.thread.pe ? "Nothing orders the two threads"
                                             : "No barrier, lock, flag or message orders the two";
}

const char* line_for(Doubt doubt) {
  switch (doubt) {
    case Doubt::kNone:
      break;
    case Doubt::kThreads:
      return "  Threads may have ordered them unseen. To be sure, compile with --race, and start "
             "the threads after shmem_init\n";
    case Doubt::kPointers:
      return "  Loads and stores through shmem_ptr may have ordered them unseen. To be sure, "
             "compile with --race\n";
    case Doubt::kMpi:
      return "  MPI may have ordered them unseen\n";
  }
  return "";
}

}  // namespace

std::string describe(const Race& race, const Sites& sites) {
  const SiteText first = sites.text_of(race.first.thread.pe, race.first.site);
  const SiteText second = sites.text_of(race.second.thread.pe, race.second.site);
  const bool in_statements =
      first.is_a_statement || second.is_a_statement ||
      (pe_names.first != 0 && first.call.view().empty() && second.call.view().empty());
  return fmt::format("pgas: {}data race on {}, {}\n{}{}  {}\n{}",
                     race.doubt != Doubt::kNone ? "warning: possible " : "", name_of(race.owner),
                     race.memory, line_for(race.first, first), line_for(race.second, second),
                     advice_on(race, sites, in_statements), line_for(race.doubt));
}

}  // namespace pgas::debug::race
