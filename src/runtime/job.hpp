#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "bootstrap/bootstrap.hpp"
#include "coll/active_set.hpp"
#include "coll/teams.hpp"
#include "core/config/settings.hpp"
#include "core/progress/waiter.hpp"
#include "debug/deadlock.hpp"
#include "debug/modes.hpp"
#include "debug/profile/report_writer.hpp"
#include "memory/address_map.hpp"
#include "memory/local_heap.hpp"
#include "memory/registry.hpp"
#include "net/engine.hpp"
#include "rma/finalize_watch.hpp"
#include "rma/router.hpp"
#include "runtime/backend.hpp"
#include "runtime/contexts.hpp"
#include "runtime/executables.hpp"
#include "runtime/exit/abort_broadcast.hpp"
#include "runtime/exit/network_halt.hpp"
#include "runtime/inline_map.hpp"
#include "runtime/job_info.hpp"
#include "runtime/library_layout.hpp"
#include "runtime/messaging.hpp"
#include "runtime/requests.hpp"
#include "runtime/symmetric_heap.hpp"
#include "shm/globals.hpp"
#include "shm/huge_pages.hpp"
#include "shm/node_memory.hpp"
#include "shm/proxy.hpp"

namespace pgas {

// Everything that exists from the outermost init to the outermost finalize, wired together.
class Job {
 public:
  using Properties = std::map<std::string, std::string, std::less<>>;

  // Collective. Fills in `addresses`, which the destructor empties again.
  Job(Bootstrap& bootstrap, const Settings& settings, const Globals& globals,
      AddressMap& addresses);

  // Collective. Completes all traffic; after it the job may be destroyed.
  void finish(FinalizeWatch::Cause cause);
  void leave_memory_mapped() noexcept { memory_.leave_mapped(); }
  void close_unused_memory() const noexcept { memory_.close_unused(); }

  // Tells the other PEs that the job is over, unless the launcher does.
  void announce(ExitReason reason) {
    if (abort_broadcast_) abort_broadcast_->announce(reason);
  }

  // In a forked child, which is no PE and must not disturb its parent.
  void disown() const {
    InlineMap::close();
    debug::modes = nullptr;
    memory_.make_private();
  }

  // For SHMEM_THREAD_MULTIPLE, while no other thread is in the library.
  void admit_threads() {
    messaging_.admit_threads();
    requests_.admit_threads();
  }

  // Starts the proxy thread, through which neighbours reach what they cannot map. Idempotent.
  void serve_neighbours();

  debug::ReportWriter* report_writer() noexcept {
    return report_writer_ ? &*report_writer_ : nullptr;
  }
  Router& router() noexcept { return router_; }
  coll::Teams& teams() noexcept { return teams_; }
  coll::ActiveSets& active_sets() noexcept { return active_sets_; }
  Contexts& contexts() noexcept { return contexts_; }
  Messaging& messaging() noexcept { return messaging_; }
  const Counters& counters() const noexcept { return counters_; }
  const Properties& network_properties() const noexcept { return network_properties_; }
  SymmetricHeap& heap() noexcept { return *heap_; }
  LocalHeap& local_heap() noexcept { return *local_heap_; }
  Registry& registry() noexcept { return registry_; }
  Requests& requests() noexcept { return requests_; }

 private:
  Job(Bootstrap& bootstrap, const Settings& settings, const Globals& globals, AddressMap& addresses,
      const shm::FileExchange& exchange);

  void start_network(const Settings& settings, AddressMap& addresses);
  void start_modes(const Settings& settings, AddressMap& addresses);
  void finish_modes();
  void start_heaps(const Settings& settings, AddressMap& addresses);
  void on_heap_grown(size_t bytes, bool huge_pages);
  void make_room_in_the_budget();
  std::optional<uint64_t> moves_if_idle();
  std::string describe(const Globals& globals) const;

  Bootstrap& bootstrap_;
  LibraryLayout layout_;
  Backend backend_;
  JobInfo info_;
  Registry registry_;
  std::optional<KnownExecutables> executables_;
  shm::NodeMemory memory_;
  Waiter waiter_;
  shm::ProxyClient proxy_;
  std::once_flag proxy_started_;
  std::optional<shm::ProxyThread> proxy_thread_;
  Counters counters_;
  std::optional<net::Engine> network_;
  std::optional<NetworkHalt> network_halt_;
  Properties network_properties_;
  Router router_;
  FinalizeWatch finalize_watch_;
  coll::Staging staging_;
  coll::Teams teams_;
  coll::ActiveSets active_sets_;
  Contexts contexts_;
  MemoryBudget budget_;
  std::optional<shm::HugePages> huge_pages_;
  std::atomic<shm::HugePages*> started_huge_pages_ = nullptr;
  std::optional<SymmetricHeap> heap_;  // Both heaps start after the network, which may pin them.
  std::optional<LocalHeap> local_heap_;
  Messaging messaging_;
  Requests requests_;
  debug::DeadlockDetector deadlock_detector_;
  std::optional<InlineMap> inline_map_;
  std::optional<AbortBroadcast> abort_broadcast_;
  std::optional<debug::ReportWriter> report_writer_;
  std::optional<debug::Modes> modes_;
};

}  // namespace pgas
