#include "runtime/job.hpp"

#include "core/error.hpp"
#include "runtime/ending.hpp"

namespace pgas {

Job::Job(Bootstrap& bootstrap, const Settings& settings, const Globals& globals,
         AddressMap& addresses)
    : Job(bootstrap, settings, globals, addresses, shm::FileExchange()) {}

Job::Job(Bootstrap& bootstrap, const Settings& settings, const Globals& globals,
         AddressMap& addresses, const shm::FileExchange& exchange)
    : bootstrap_(bootstrap),
      message_plan_(settings, bootstrap.n_pes()),
      roster_(Roster::gather(bootstrap, settings, message_plan_, globals.image().globals.size(),
                             exchange.address())),
      memory_({bootstrap.pe(), roster_.node, layout::library_bytes(message_plan_.total_bytes()),
               roster_.heap_capacity, globals.image(), globals.file()},
              exchange, addresses),
      waiter_(*addresses.wake_word(bootstrap.pe()), roster_.crowded, leave_if_job_is_over),
      router_(bootstrap.pe(), bootstrap.n_pes(), addresses, waiter_),
      teams_(router_, {roster_.node.front().pe, 1, static_cast<int>(roster_.node.size())}),
      heap_(memory_.heap(), shm::NodeMemory::heap_alignment(roster_.heap_capacity), addresses,
            teams_.world()),
      messaging_(router_, teams_, message_plan_, counters_, roster_.cpus) {
  if (!memory_.maps_all_globals()) {
    router_.attach({.node = &service_transport_.emplace(router_.pe(), addresses, waiter_)});
  }
  if (globals.file() == nullptr && roster_.node.size() > 1) {
    service_thread_.emplace(router_.pe(), roster_.node_pes(), addresses, roster_.cpus);
  }
  if (settings.debug) report(router_.pe(), describe(globals));
}

void Job::finish() {
  messaging_.finish();
  teams_.world().barrier();
  bootstrap_.finish();
}

std::string Job::describe(const Globals& globals) const {
  return fmt::format(
      "{} PEs over shared memory, on {} CPUs; the heap may grow to {} bytes; global variables are "
      "{}",
      roster_.node.size(), CPU_COUNT(&roster_.cpus), roster_.heap_capacity,
      globals.file() != nullptr ? "mapped"
                                : "served by a thread, because " + globals.why_not_moved());
}

}  // namespace pgas
