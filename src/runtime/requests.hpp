#pragma once

#include <atomic>
#include <vector>

#include "am/collectives.hpp"
#include "runtime/messaging.hpp"

namespace pgas {

// The program's requests that belong to no channel, and the callbacks on any. From their first use
// on, every wait that runs handlers also advances collectives and runs callbacks.
class Requests final : Progress {
 public:
  Requests(Waiter& waiter, Messaging& messaging, Counters& counters) noexcept
      : waiter_(waiter), messaging_(messaging), counters_(counters) {}
  Requests(const Requests&) = delete;
  Requests& operator=(const Requests&) = delete;
  ~Requests() { waiter_.dispatch_also(nullptr); }

  // For SHMEM_THREAD_MULTIPLE, while no other thread is in the library.
  void admit_threads() noexcept { gate_.admit_threads(); }

  am::Request& take();

  // Takes back any request that is done, a channel's too.
  void release(am::Request& request) {
    request.of_a_channel ? messaging_.engine()->release(request) : give_back(request);
  }

  am::Request& start(const coll::Team& team, const am::Errand& errand);

  // Takes over `request`, which may be null.
  void on_complete(am::Request* request, pgas_callback callback, void* user);

  // What a transport's quiet leaves out: the gets that have a request.
  void complete_transfers() {
    if (in_use_.load(std::memory_order_relaxed) != 0) await_transfers();
  }

  // Whether a transfer or a collective is under way, or a callback is due.
  bool busy();

  // These wait for what is under way: on a team that is about to go, or at all.
  void finish(const coll::Team& team);
  void finish();

 private:
  struct Sequel {
    am::Request* request;
    pgas_callback callback;
    void* user;

    bool is_due() const noexcept { return request == nullptr || request->done(); }
  };

  bool poll() override { return false; }
  bool dispatch() override;
  void give_back(am::Request& request);
  void await_transfers();
  bool run_callbacks();
  void run(const Sequel& sequel);

  Waiter& waiter_;
  Messaging& messaging_;
  Counters& counters_;
  am::Collectives collectives_;
  std::atomic<size_t> callbacks_owed_ = 0;
  std::atomic<size_t> in_use_ = 0;  // Of the pool's.

  am::Gate gate_;  // Guards the rest.
  am::RequestPool pool_;
  std::vector<Sequel> waiting_;
  std::vector<Sequel> due_;  // Not empty while some thread is running them.
};

}  // namespace pgas
