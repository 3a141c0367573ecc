#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <functional>
#include <optional>
#include <random>
#include <variant>

#include "core/counters.hpp"
#include "core/periodic.hpp"
#include "core/progress/biased_mutex.hpp"
#include "core/progress/wake_word.hpp"
#include "net/flow.hpp"
#include "net/peer_error.hpp"

namespace pgas::net {

// Sizes and times of the engine. Only tests change them.
struct Tuning {
  size_t max_unfinished = 256;   // Operations of one flow.
  size_t bulk_from = 64 * kKiB;  // A larger transfer lets later operations pass it.
  size_t fragment_bytes = 2 * kMiB;
  size_t window_bytes = 4 * kMiB;  // Of large transfers under way to one peer.
  size_t bounce_bytes = 8 * kKiB;
  size_t bounce_buffers = 64;
  size_t register_from = 128 * kKiB;  // A smaller private buffer is bounced instead.
  // A PE that has gone is first seen here. But its launcher knows why, and the job may even be
  // ending well, so the launcher gets this long to end it first.
  std::chrono::milliseconds launchers_turn{2000};
  // A host that dies says nothing, and a PE that only waits would never find out.
  std::chrono::milliseconds heartbeat{3000};
};

// Any thread may call it, when a put_notify from `sender` has landed at `dest`.
using NotifyListener = std::function<void(int sender, Location dest)>;

// What the workers of a PE have in common.
struct Shared {
  DriverConfig job;
  Capabilities capabilities;
  Tuning tuning;
  bool adapter_atomics;  // 64-bit atomics are the target adapter's to perform, not its CPU's.
  const AddressMap& addresses;
  WakeWord& wake_word;
  Counters& counters;
  Adapter& adapter;
  HaltGate gate{};
  LocalRegions regions{adapter, addresses, gate};
  EventFd service_wakeup{};
  PeerError error{service_wakeup};
  std::atomic<bool> halted = false;
};

// One driver's queues and connections, and all traffic through them. Any thread may call anything,
// and no call waits for the network: an operation that lacks a connection, a key, a buffer or room
// stays in its flow's backlog, which every poll moves along.
class Worker final : DriverEvents {
 public:
  Worker(Shared& shared, int number);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // The fast path of a small put. Returns false, having done nothing, unless the put has been
  // posted and `source` is free again. `pe` may be any number.
  [[gnu::always_inline]] bool try_put_inline(FlowSet& set, int pe, Location dest,
                                             std::span<const std::byte> source) {
    if (!mutex_.try_lock_biased()) [[unlikely]]
      return false;
    Flow* flow = set.cached(pe);
    const bool posted = flow != nullptr && write_inline(*flow, dest, source);
    mutex_.unlock_biased();
    return posted;
  }

  // ---- Backlog, fence and flush, in worker.cpp ----

  // It lives as long as the worker.
  FlowSet& add_flow_set();

  enum class IfFull : uint8_t { kRefuse, kAccept };

  // Returns false, having done nothing, if the flow has too many unfinished operations.
  bool submit(FlowSet& set, int pe, const Command& command, IfFull if_full = IfFull::kRefuse,
              LocalRegions::Pointer region = nullptr);
  bool has_room(FlowSet& set, int pe);

  // As submit(), but the update joins the flow's pack.
  bool pack(FlowSet& set, int pe, const Update& update);
  // A poll sends them too, but gives up if another thread has the lock.
  void send_packs();

  void fence(FlowSet& set);

  // Both add to `request` what must be complete. With no `pes`, the first is for all.
  void flush(FlowSet& set, std::span<const int> pes, Request& request);
  void flush_everything(Request& request);

  // Returns whether anything happened.
  bool poll();

  // ---- The target's side, in target.cpp ----

  void set_listener(NotifyListener listener);

  // Tells the peers that have the region's key to drop it.
  void recall_key(const LocalRegion& region);

  // ---- The service thread's side, in service.cpp ----

  std::vector<int> descriptors();

  // How the service thread may sleep.
  struct Sleep {
    std::chrono::milliseconds longest;
    bool on_traffic;  // Whether to watch the first descriptor too.
  };

  // One turn of the service thread. `woken` says that the driver of some worker has had an event.
  Sleep serve(bool woken);
  std::chrono::milliseconds handle_events(std::span<const pollfd> descriptors) {
    return driver_->handle_events(descriptors);
  }

  // Has the service thread poll in the program's place from now on.
  void hand_over();

  // False also while another thread is inside. With `all_sent`, only if nothing is left to send.
  bool is_at_rest(bool all_sent);

 private:
  class Lock;

  // What wakes the service thread.
  enum class Watch : uint8_t { kClock, kUrgentEvents, kAllEvents };

  // ---- All the rest is called with the lock held. In worker.cpp: ----

  [[gnu::always_inline]] bool write_inline(Flow& flow, Location dest,
                                           std::span<const std::byte> source) {
    if (source.size() > flow.clear_bytes) return false;
    Peer& peer = flow.peer;
    const RemoteRegion* region = peer.regions.find(dest);
    if (region == nullptr || source.size() > region->bytes_from(dest)) return false;
    if (!peer.connection->write_inline(source, {region->address_of(dest), region->key.value})) {
      return false;
    }
    flow.unflushed_writes = true;
    if (!flow.listed_as_dirty) [[unlikely]]
      list_as_dirty(flow);
    return true;
  }

  Peer& peer_for(int pe);
  Flow& flow_to(FlowSet& set, int pe);
  bool is_full(const Flow& flow) const noexcept;
  Operation& enqueue(Flow& flow, const Command& command);
  void flush_flow(Flow& flow, Request& request, bool with_notifications = false);
  void flush_dirty(FlowSet& set, Request& request);
  void close_pack(Flow& flow);
  void close_packs();
  static void list_as_dirty(Flow& flow);
  void list_as_stalled(auto& flow_or_peer) {
    if (std::exchange(flow_or_peer.listed_as_stalled, true)) return;
    stalled_.emplace_back(&flow_or_peer);
    left_work_ = true;
  }
  bool poll_locked();
  bool advance_stalled();
  bool progress();
  bool advance(Flow& flow);
  bool pass_fence(Operation& next);
  void update_clearance(Flow& flow) const noexcept;
  void complete(Operation& operation);

  // ---- In origin.cpp. Each returns false if it has to be called again after a poll. ----

  bool issue(Operation& operation);
  bool issue_transfer(Operation& transfer);
  bool issue_atomic(Operation& atomic);
  bool issue_notify(Operation& notify);
  bool issue_flush(Operation& flush);
  size_t post_by_rdma(Operation& transfer, size_t most);
  size_t post_by_message(Operation& transfer, size_t most);
  bool post_adapter_atomic(Operation& atomic);
  bool post_write_flush(Operation& waiting);
  bool may_use_rdma(Operation& next);
  bool send_update(Operation& update, Header header, std::span<const std::byte> payload);
  bool ask(Operation& asking, Header header, std::span<std::byte> dest = {});
  const RemoteRegion* region_at(Peer& peer, Location where);
  void finish_adapter_atomic(Operation& atomic, uint64_t old);

  // ---- In fragments.cpp ----

  Fragment& new_fragment(Peer& peer, Operation* operation, Fragment::Role role);
  static std::optional<LocalBuffer> bounce(Fragment& fragment, BouncePool& pool, size_t bytes,
                                           size_t headroom = 0);
  bool account_for(Fragment& fragment, Result result);
  size_t payload_bytes(const Peer& peer, size_t bytes) const noexcept;
  bool send(Fragment& fragment, const Header& header, std::span<const std::byte> payload);
  void finish(Fragment& fragment);
  void release(Fragment& fragment);
  void on_completion(Token& token) noexcept override;

  // ---- In target.cpp ----

  void on_message(const Header& header, std::span<const std::byte> payload) noexcept override;
  void on_rendezvous(const Header& header, void* handle, size_t bytes) noexcept override;
  bool advance(Peer& peer);
  void execute(Peer& peer, const Header& header, std::span<const std::byte> payload);
  void receive_payload(Peer& peer, const Peer::HeldMessage& message);
  void finish_rendezvous(Peer& peer);
  void reply(Peer& peer, const Header& asking, uint64_t word = 0,
             std::span<const std::byte> payload = {});
  void send_control(Peer& peer, Peer::ControlMessage message);
  void give_key(Peer& peer, const LocalRegion& region);

  // ---- In service.cpp ----

  void on_connected(int pe, const std::function<Connection&()>& make) override;
  void on_peer_error(std::string cause) noexcept override;
  void do_slow_work();
  void wake_service_for_slow_work();
  bool app_is_polling();
  bool has_work() const noexcept;
  Sleep async_progress(bool attended, bool handed_over);

  BiasedMutex mutex_;
  Shared& shared_;
  std::pmr::unsynchronized_pool_resource pool_;  // So that few operations allocate.
  std::optional<BouncePool> bounces_;
  std::optional<BouncePool> words_;  // For the results of the adapter's atomics.
  std::deque<Fragment> fragments_;
  std::vector<Fragment*> free_fragments_;
  std::vector<std::unique_ptr<Pack>> spare_packs_;
  std::unordered_map<int, Peer> peers_;
  std::deque<FlowSet> flow_sets_;
  NotifyListener listener_;
  std::unordered_map<const LocalRegion*, std::vector<Peer*>> key_holders_;

  std::vector<std::variant<Flow*, Peer*>> stalled_;  // Every poll tries to advance these.
  std::minstd_rand random_;
  std::vector<Flow*> packing_;
  std::vector<Flow*> notified_;  // With notifications that no flush has followed.
  uint64_t accepted_ = 0;        // Calls that the driver has not refused.
  size_t posted_ = 0;            // Those that are not complete.
  size_t adapter_atomics_ = 0;
  // Deregistering is slow, so whoever holds the lock drops these after unlocking.
  std::vector<LocalRegions::Pointer> finished_regions_;

  // For the service thread, which may wait and register where the program's threads may not.
  std::vector<int> unconnected_;
  std::vector<std::pair<Peer*, Location>> keys_wanted_;
  std::optional<Periodic::Clock::time_point> packs_due_;
  bool left_work_ = false;  // Something has been left that moves only if somebody polls.
  bool served_ = false;     // The service thread has moved something since the program's last poll.
  Counter polls_;           // By the program's threads.
  std::atomic<bool> has_slow_work_ = false;
  std::atomic<bool> had_work_ = false;
  std::atomic<bool> handed_over_ = false;
  std::atomic<Watch> watch_ = Watch::kClock;

  // Only for the service thread.
  uint64_t polls_seen_ = 0;
  Periodic heartbeat_;

  std::unique_ptr<Driver> driver_;  // The last, as it may report events while it closes.
};

// Holds a worker's lock, and on the way out sees to what must not be left undone.
class Worker::Lock {
 public:
  explicit Lock(Worker& worker) : worker_(worker) { worker.mutex_.lock(); }
  Lock(Worker& worker, std::adopt_lock_t) noexcept : worker_(worker) {}
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock();

  static Lock as_guest(Worker& worker) {
    worker.mutex_.lock_as_guest();
    return {worker, std::adopt_lock};
  }

 private:
  Worker& worker_;
};

}  // namespace pgas::net
