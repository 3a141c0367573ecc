#pragma once

#include <atomic>
#include <vector>

#include "am/gate.hpp"
#include "coll/in_place.hpp"
#include "core/counters.hpp"

namespace pgas {

// The program's requests, and the callbacks on them. From their first use on, every wait that runs
// handlers also advances non-blocking collectives and runs callbacks.
class Requests final : ProgressSource {
 public:
  Requests(Router& router, Counters& counters) noexcept
      : router_(router), waiter_(router.waiter()), counters_(counters) {}

  // For SHMEM_THREAD_MULTIPLE, while no other thread is in the library.
  void admit_threads() noexcept { gate_.admit_threads(); }

  // The request has one operation pending, which its starter completes.
  Request& take() { return pool_.take(); }
  void release(Request& request) { pool_.give_back(request); }

  void start(const coll::Team& team, const coll::CollectiveArgs& args, Request& request);

  // Takes over `request`, which may be null.
  void on_complete(Request* request, pgas_callback callback, void* user);

  // Whether a collective is under way, or a callback is due.
  bool busy();
  bool owes_callbacks() const noexcept { return callbacks_owed_ != 0; }

  // Empty while a callback is due or running. Otherwise it stays the same
  // for as long as no callback runs and no collective advances.
  std::optional<uint64_t> moves_if_idle();

  // Returns once no transfer or collective is under way, and no callback is due.
  void drain();

  // These wait for the collectives of a team that is being destroyed, or for all pending work.
  void finish(const coll::Team& team);
  void finish();

 private:
  bool poll() override { return false; }
  bool dispatch() override;
  bool run_callbacks();
  void run(Request& request);

  Router& router_;
  Waiter& waiter_;
  Counters& counters_;
  coll::NonblockingCollectives collectives_;
  RequestPool pool_;
  ReadyList ready_;
  std::atomic<size_t> callbacks_owed_ = 0;
  std::atomic<uint64_t> moves_ = 0;

  am::Gate gate_;  // Guards the rest.
  uint64_t serials_ = 0;
  std::vector<Request*> due_;  // Not empty while some thread is running their callbacks.
};

}  // namespace pgas
