#pragma once

#include <atomic>
#include <deque>
#include <vector>

#include "am/collectives.hpp"
#include "runtime/messaging.hpp"

namespace pgas {

// The program's requests that belong to no channel, and the callbacks on any. From their first use
// on, every wait that runs handlers also advances collectives and runs callbacks. Every quiet
// completes the transfers.
class Requests final : Progress {
 public:
  Requests(Router& router, Messaging& messaging, Counters& counters);
  Requests(const Requests&) = delete;
  Requests& operator=(const Requests&) = delete;
  ~Requests();

  // For SHMEM_THREAD_MULTIPLE, while no other thread is in the library.
  void admit_threads() noexcept { gate_.admit_threads(); }

  // `start` gives the request to the transports, for each of its puts or gets.
  template <class Start>
  am::Request& start_transfer(Start start) {
    am::Request& request = take();
    start(request);
    request.finish();
    track(request);
    return request;
  }

  am::Request& start(const coll::Team& team, const am::CollectiveArgs& errand);

  // Takes back any request that is done, a channel's too.
  void release(am::Request& request) {
    request.of_a_channel ? messaging_.messenger()->release(request) : give_back(request);
  }

  // Takes over `request`, which may be null.
  void on_complete(am::Request* request, pgas_callback callback, void* user);

  // Whether a transfer or a collective is under way, or a callback is due.
  bool busy();
  bool owes_callbacks() const noexcept { return callbacks_owed_ != 0; }

  // Empty while a callback is due or running, or a transfer is under way. Otherwise it stays the
  // same for as long as no callback runs and no collective advances.
  std::optional<uint64_t> moves_if_idle();

  // These wait for what is under way: on a team that is about to go, or at all.
  void finish(const coll::Team& team);
  void finish();

 private:
  // The request may have been released since, and then has another serial.
  struct Transfer {
    const am::Request* request;
    uint64_t serial;
  };

  bool poll() override { return false; }
  bool dispatch() override;
  am::Request& take();
  void give_back(am::Request& request);
  void track(am::Request& request);
  void drop_finished_transfers();
  void complete_transfers();
  bool has_unfinished_work();
  bool run_callbacks();
  void run(am::Request& request);

  Router& router_;
  Waiter& waiter_;
  Messaging& messaging_;
  Counters& counters_;
  am::Collectives collectives_;
  am::ReadyList ready_;
  std::atomic<size_t> callbacks_owed_ = 0;
  std::atomic<uint64_t> moves_ = 0;
  std::atomic<bool> any_transfers_ = false;

  am::Gate gate_;  // Guards the rest.
  am::RequestPool pool_;
  uint64_t serials_ = 0;
  std::deque<Transfer> transfers_;  // From the oldest that may be under way.
  std::vector<am::Request*> due_;   // Not empty while some thread is running their callbacks.
};

}  // namespace pgas
