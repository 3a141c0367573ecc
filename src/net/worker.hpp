#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <deque>
#include <functional>
#include <optional>
#include <random>
#include <variant>

#include "core/counters.hpp"
#include "core/os/descriptor_switch.hpp"
#include "core/periodic.hpp"
#include "core/placement.hpp"
#include "core/progress/biased_mutex.hpp"
#include "core/progress/wake_word.hpp"
#include "net/address_resolver.hpp"
#include "net/attendance.hpp"
#include "net/burst.hpp"
#include "net/connection_budget.hpp"
#include "net/flow.hpp"
#include "net/pack_pool.hpp"
#include "net/peer_error.hpp"

namespace pgas::net {

// Sizes and times of the engine. A few are settings, and only tests change the others.
struct Tuning {
  size_t max_unfinished = 256;   // Operations of one flow.
  size_t bulk_from = 64 * kKiB;  // A larger transfer lets later operations pass it.
  size_t fragment_bytes = 2 * kMiB;
  size_t window_bytes = 4 * kMiB;  // Of large transfers under way to one peer.
  size_t bounce_bytes = 8 * kKiB;
  size_t bounce_buffers = 64;
  size_t small_bounce_bytes = 256;
  size_t small_bounce_buffers = 2048;
  size_t register_from = 256 * kKiB;   // A smaller private buffer is bounced instead.
  size_t expose_from = 32 * kKiB;      // A smaller private buffer is read by message instead.
  size_t pack_pool_bytes = 15 * kMiB;  // Of all workers together.
  size_t pack_bytes_per_peer = 512 * kKiB;
  size_t route_from = 256;            // A burst to more peers than this goes by way of their nodes.
  size_t max_connections = SIZE_MAX;  // Of each worker.
  size_t relay_window = 64;           // Messages that a gateway may have yet to pass on.
  // A peer whose messages are relayed earns a connection with this much, headers included.
  size_t connect_after_bytes = kMiB;
  std::chrono::microseconds hold{200};  // How long a pack waits to be filled.
  std::chrono::microseconds hold_in_session{2000};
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
  std::function<Address(int pe)> address_of;  // It may have to wait for another host.
  Capabilities capabilities;
  Tuning tuning;
  bool adapter_atomics;  // 64-bit atomics are the target adapter's to perform, not its CPU's.
  int workers;
  const Placement& placement;
  const AddressMap& addresses;
  WakeWord& wake_word;
  Counters& counters;
  Adapter& adapter;
  AddressResolver resolver;
  HaltGate gate{};
  LocalRegions regions{adapter, addresses, gate};
  EventFd service_wakeup{};
  PeerError error{service_wakeup};
  std::atomic<bool> halted = false;
  std::unordered_map<int, const Worker*> watchers{};  // By node. Only for the service thread.
};

// How a record is to be packed.
struct PackOptions {
  bool always = false;         // Even outside a burst, where its pack then leaves at once.
  bool more = false;           // Further records of the same call follow.
  Request* request = nullptr;  // Completed when the results are there. The pack is not held.
};

enum class Packing : uint8_t {
  kPacked,
  kAlone,   // The caller should submit the operation by itself.
  kNoRoom,  // It is worth trying again after a poll.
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
    const bool posted = flow != nullptr && --untimed_ >= 0 && write_inline(*flow, dest, source);
    mutex_.unlock_biased();
    return posted;
  }

  // The fast path of a burst. Returns false, having done nothing, unless the record has joined an
  // open pack. `pe` may be any number.
  template <class Record>
  [[gnu::always_inline]] bool try_append(FlowSet& set, int pe, const Record& record,
                                         const Request* request = nullptr) noexcept {
    if (!can_pack(record) || !mutex_.try_lock_biased()) [[unlikely]]
      return false;
    const Flow* flow = set.cached(pe);
    Pack* pack = flow != nullptr ? flow->pack.get() : nullptr;
    const bool fits = pack != nullptr && pack->takes(record.room(), request);
    if (fits) [[likely]] {
      pack->count_record();
      record.write(*pack);
    }
    mutex_.unlock_biased();
    return fits;
  }

  // ---- Backlog, fence and flush, in worker.cpp ----

  // It lives as long as the worker.
  FlowSet& add_flow_set(FlowSet::Pattern pattern = FlowSet::Pattern::kAny);

  enum class IfFull : uint8_t { kRefuse, kAccept };

  // Returns false, having done nothing, if the flow has too many unfinished operations.
  bool submit(FlowSet& set, int pe, const Command& command, IfFull if_full = IfFull::kRefuse,
              LocalRegions::Pointer region = nullptr);
  bool has_room(FlowSet& set, int pe);

  // Returns true if the set must be flushed too, as the engine cannot order two routes to one PE.
  [[nodiscard]] bool fence(FlowSet& set);

  // Both add to `request` what must be complete. With no `pes`, the first is for all.
  void flush(FlowSet& set, std::span<const int> pes, Request& request);
  void flush_everything(Request& request);

  // Returns whether anything happened.
  bool poll();

  // ---- Packing, in packing.cpp ----

  // Only the CPU can execute a pack, and a word has one executor.
  template <class Record>
  [[gnu::always_inline]] bool can_pack(const Record& record) const noexcept {
    return record.block_bytes() <= most_packed_bytes_ &&
           (!record.has_standard_atomic() || packs_atomics_);
  }
  size_t largest_pack() const noexcept { return packs_.largest(); }

  // For a PE on another node, and a record that is not waited for unless it has a request.
  template <class Record>
  Packing pack(FlowSet& set, int pe, const Record& record, const PackOptions& options);

  // As submit(), for an atomic that is not waited for and that no pack may carry. In a burst it
  // waits to be posted with the next ones.
  bool chain(FlowSet& set, int pe, const Command& atomic);

  // In a session all small operations are packed, and their packs are held for longer.
  void begin_session(FlowSet& set);
  void end_session(FlowSet& set);

  // Whether the calling thread may have left operations here that wait for others.
  bool holds_for_this_thread() const noexcept {
    const void* sender = sender_.load(std::memory_order_relaxed);
    return sender != nullptr && (sender == this_thread() || sender == kSeveralThreads);
  }

  // ---- The target's side, in target.cpp ----

  void set_listener(NotifyListener listener);

  // ---- In keys.cpp ----

  // Tells the peers that have the key of a withdrawn region to drop it. `dropped`, unless it is
  // null, is done when they have, and nothing that uses the key is under way.
  void recall_key(const LocalRegion& region, Request* dropped);

  // ---- The service thread's side, in service.cpp ----

  std::vector<int> descriptors();

  // How the service thread may sleep.
  struct Sleep {
    std::chrono::nanoseconds longest;
    bool on_traffic = true;  // Whether to watch the first descriptor too.
  };

  // One turn of the service thread. `woken` says that the driver has had an event.
  Sleep serve(bool woken);
  std::chrono::milliseconds handle_events(std::span<const pollfd> descriptors) {
    return driver_->handle_events(descriptors);
  }

  // Has the service thread poll in the program's place from now on.
  void hand_over();

  // A thread of the program begins to poll without a break, or stops doing so.
  void wait_begins() {
    if (has_traffic_.load(std::memory_order_relaxed)) take_over();
  }
  void wait_ends();

  // False also while another thread is inside. With `all_sent`, only if nothing is left to send.
  bool is_at_rest(bool all_sent);

 private:
  class Lock;
  using Clock = Periodic::Clock;

  static constexpr Clock::time_point kNever = Clock::time_point::max();
  static constexpr int64_t kMostUntimed = 32;
  static inline const void* const kSeveralThreads = &kMostUntimed;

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

  Flow& flow_to(FlowSet& set, int pe);
  bool is_full(const Flow& flow) const noexcept;
  bool is_backed_up_by_fences(const Flow& flow) const noexcept;
  bool would_block_on_a_fence(const Flow& flow, const Command& command) const noexcept;
  std::shared_ptr<std::byte[]> copy_of(std::span<const std::byte> bytes);
  void start(Flow& flow, const Command& command, LocalRegions::Pointer region);
  Operation& enqueue(Flow& flow, const Command& command);
  void flush_flow(Flow& flow, Request& request, bool with_notifications = false);
  void flush_dirty(FlowSet& set, Request& request);
  static void list_as_dirty(Flow& flow);
  void list_as_stalled(auto& flow_or_peer) {
    if (std::exchange(flow_or_peer.listed_as_stalled, true)) return;
    stalled_.emplace_back(&flow_or_peer);
    left_work_ = true;
  }
  bool advance_stalled();
  bool progress();
  void progress_in_passing();
  bool advance(Flow& flow);
  bool pass_fence(Operation& next);
  void update_clearance(Flow& flow) const;
  void complete(Operation& operation);

  // ---- In packing.cpp, but for the first two ----

  // Called without the lock.
  bool passes_untimed() noexcept {
    constexpr int64_t kWeight = kMostUntimed / 2 - 1;  // So two of them pass.
    if (!mutex_.try_lock_biased()) return false;
    const bool passes = (untimed_ -= kWeight) >= 0;
    mutex_.unlock_biased();
    return passes;
  }
  void allow_untimed() noexcept { untimed_ = sessions_ == 0 ? kMostUntimed : 0; }

  // The flow whose open pack has room for a record, or else why there is none.
  std::variant<Flow*, Packing> make_room(FlowSet& set, int pe, Room room, bool may_route,
                                         const PackOptions& options);
  Flow* route_to(FlowSet& set, int pe);
  void note_sender() noexcept;
  Clock::time_point due_for(Flow& flow, bool is_routed);
  bool open_pack(Flow& flow, Room room, Clock::time_point due);
  bool joins_open_pack(Flow& flow, Room room, const Request* request);
  std::unique_ptr<Pack> take_pack(Peer& peer, size_t least, size_t wanted, size_t more_allowed = 0);
  void give_back(Peer& peer, std::unique_ptr<Pack> pack);
  void hold_until(Flow& flow, Clock::time_point due);
  void finish_record(Flow& flow, const PackOptions& options);
  void close_pack(Flow& flow);
  void retire_pack(Flow& flow, std::unique_ptr<Pack> pack);
  void send_held(Clock::time_point due_by);
  void end_burst_of_this_thread();
  void end_burst();

  // ---- In origin.cpp. Each returns false if it has to be called again after a poll. ----

  bool issue(Operation& operation);
  bool issue_transfer(Operation& transfer);
  bool issue_atomic(Operation& atomic);
  bool issue_notify(Operation& notify);
  bool issue_pack(Operation& pack);
  bool issue_flush(Operation& flush);
  size_t post_by_rdma(Operation& transfer, size_t most);
  size_t post_by_message(Operation& transfer, size_t most);
  bool post_adapter_atomic(Operation& atomic);
  bool post_write_flush(Operation& waiting);
  bool may_use_rdma(Operation& next);
  bool send_update(Operation& update, Header header, std::span<const std::byte> payload);
  bool ask_update(Operation& update, Header header, std::span<std::byte> dest,
                  std::span<const std::byte> payload);
  bool ask(Operation& asking, Header header, std::span<std::byte> dest = {},
           std::span<const std::byte> payload = {});
  uint64_t& last_written(const Peer& peer, Location word) noexcept;
  void finish_adapter_atomic(Operation& atomic, uint64_t old);
  void wake_target(Peer& peer);

  // ---- In fragments.cpp ----

  Fragment& new_fragment(Peer& peer, Operation* operation, Fragment::Role role);
  static std::optional<LocalBuffer> bounce(Fragment& fragment, BouncePool& pool, size_t bytes,
                                           size_t headroom = 0);
  BouncePool& pool_for(const Fragment& fragment, size_t bytes) noexcept;
  bool account_for(Fragment& fragment, Result result);
  bool send(Fragment& fragment, Header header, std::span<const std::byte> payload);
  bool transmit(Fragment& fragment, const Header& header, std::span<const std::byte> payload);
  void finish(Fragment& fragment);
  void release(Fragment& fragment);
  void on_completion(Token& token) noexcept override;

  // ---- In target.cpp ----

  void on_message(const Header& header, std::span<const std::byte> payload) noexcept override;
  bool advance(Peer& peer);
  void execute(Peer& peer, const Header& header, std::span<const std::byte> payload);
  void take_reply(const Header& header, std::span<const std::byte> payload);
  void reply(Peer& peer, const Header& asking, uint64_t word = 0,
             std::span<const std::byte> payload = {}, std::shared_ptr<void> storage = nullptr);
  void send_control(Peer& peer, Peer::ControlMessage message);

  // ---- In keys.cpp ----

  RemoteRegion* region_at(Peer& peer, Location where);
  static void take_key(Peer& peer, const Header& header, std::span<const std::byte> packed_key);
  void retire_key(Peer& peer, const Header& recall);
  bool drop_retired_keys(Peer& peer);
  void answer_key_request(Peer& peer, Location where);

  // ---- In peers.cpp. The first four take the lock themselves. ----

  void look_up(int pe) noexcept;
  bool admits(int pe) override;
  void on_refused(int pe) override;
  void on_connected(int pe, const std::function<Connection&()>& make) override;
  Peer& peer_for(int pe, ConnectionBudget::Claim claim);
  bool try_connect(Peer& peer, ConnectionBudget::Claim claim);
  void relay(Peer& peer);
  void count_relayed(Peer& peer, size_t bytes);
  void watch_host_of(Peer& peer);
  void probe_hosts();
  void pass_on(const Header& header, std::span<const std::byte> payload);
  void note_passed_on(Peer& sender);

  // ---- In service.cpp ----

  void on_peer_error(std::string cause) noexcept override;
  void do_slow_work();
  void wake_service_for_slow_work();
  void note_traffic() noexcept {
    has_traffic_.store(true, std::memory_order_relaxed);
    had_work_.store(true, std::memory_order_relaxed);
  }
  void take_over();
  void stop_listening();
  void poll_between_packs();
  void listen(bool on);
  bool has_work() const noexcept;
  Sleep async_progress(bool attended, bool keeps_ticking, bool handed_over);
  void send_due_packs();
  Sleep sleep_for(std::chrono::nanoseconds longest);

  BiasedMutex mutex_;
  // A lone operation should not pay for the clock. So many more inline puts may pass before a burst
  // is looked for, and any other operation counts as several.
  int64_t untimed_ = kMostUntimed;
  size_t most_packed_bytes_;  // A larger block is worth a post of its own.
  bool packs_atomics_;
  Shared& shared_;
  std::pmr::unsynchronized_pool_resource pool_;  // So that few operations allocate.
  std::optional<BouncePool> bounces_;
  std::optional<BouncePool> small_bounces_;
  std::optional<BouncePool> words_;  // For the results of the adapter's atomics.
  std::deque<Fragment> fragments_;
  std::vector<Fragment*> free_fragments_;
  ConnectionBudget budget_;
  std::unordered_map<int, Peer> peers_;
  std::deque<FlowSet> flow_sets_;
  NotifyListener listener_;
  std::unordered_map<const LocalRegion*, std::vector<Peer*>> key_holders_;

  std::vector<std::variant<Flow*, Peer*>> stalled_;  // Every poll tries to advance these.
  size_t calls_since_progress_ = 0;
  std::minstd_rand random_;
  std::vector<Flow*> notified_;  // With notifications that no flush has followed.
  uint64_t accepted_ = 0;        // Calls that the driver has not refused.
  size_t posted_ = 0;            // Those that are not complete.
  size_t adapter_atomics_ = 0;
  // What our compare-and-swap loops last left in words, by a hash of the PE and the offset. For a
  // signal that is the right first guess.
  std::array<uint64_t, 1021> last_written_{};
  // Deregistering is slow, so whoever holds the lock drops these after unlocking.
  std::vector<LocalRegions::Pointer> finished_regions_;

  PackPool packs_;
  Burst burst_;
  size_t sessions_ = 0;
  uint64_t counted_burst_ = 0;
  size_t flows_in_burst_ = 0;                  // In the burst whose number is `counted_burst_`.
  std::vector<Flow*> holding_;                 // The flows that may have an open pack or a chain.
  std::atomic<const void*> sender_ = nullptr;  // The thread whose wait will end the burst.
  bool lacks_room_ = false;                    // That thread waits only to go on with its burst.
  std::atomic<Clock::time_point> held_until_ = kNever;                 // The earliest.
  std::atomic<Clock::duration> latest_hold_ = Clock::duration::max();  // Since the last turn.
  std::atomic<Clock::time_point> wakes_by_ = kNever;  // When the service thread has its next.

  // For the service thread, which may wait and register where the program's threads may not.
  std::vector<std::pair<int, Address>> unconnected_;
  std::vector<std::pair<Peer*, Location>> keys_wanted_;
  bool left_work_ = false;  // Something has been left that moves only if somebody polls.
  bool served_ = false;     // The service thread has moved something since the program's last poll.
  std::atomic<bool> has_slow_work_ = false;
  std::atomic<bool> had_work_ = false;
  std::atomic<bool> handed_over_ = false;
  std::atomic<Watch> watch_ = Watch::kClock;

  Attendance attendance_;
  std::atomic<bool> listens_ = true;       // The driver's events reach the service thread.
  std::atomic<bool> has_traffic_ = false;  // Of a kind that wakes it, since the last wait began.
  bool is_armed_ = false;
  uint64_t urgent_messages_ = 0;

  // Only for the service thread.
  Clock::time_point work_seen_at_;
  Periodic heartbeat_;
  size_t heartbeats_ = 0;
  std::unordered_map<int, std::vector<Connection*>> watched_nodes_;

  std::unique_ptr<Driver>
      driver_;  // After all that its events use, as it may report some while it closes.
  DescriptorSwitch traffic_;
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

template <class Record>
Packing Worker::pack(FlowSet& set, int pe, const Record& record, const PackOptions& options) {
  if (!can_pack(record) || (!options.always && passes_untimed())) return Packing::kAlone;
  bool may_route = false;
  // A signal must wake its target, and neighbours are sure to map only each other's heaps.
  if constexpr (!std::is_same_v<Record, SignalRecord>) {
    may_route = !options.always && record.where.segment == Segment::kHeap;
  }
  const Lock lock(*this);
  const auto found = make_room(set, pe, record.room(), may_route, options);
  if (const Packing* refusal = std::get_if<Packing>(&found)) return *refusal;
  Flow& flow = *std::get<Flow*>(found);
  flow.pack->count_record();
  record.write(*flow.pack);
  finish_record(flow, options);
  return Packing::kPacked;
}

}  // namespace pgas::net
