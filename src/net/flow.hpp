// The engine's state: for an operation, for a peer, and for the traffic of one context to one peer.
// The worker's lock guards all of it.
#pragma once

#include <atomic>
#include <list>
#include <map>
#include <memory_resource>
#include <optional>
#include <unordered_map>
#include <vector>

#include "core/intrusive_queue.hpp"
#include "core/progress/request.hpp"
#include "net/bounce_pool.hpp"
#include "net/pack.hpp"
#include "net/quota.hpp"
#include "net/regions.hpp"

namespace pgas::net {

class Worker;
struct Flow;
struct FlowSet;
struct Peer;

// Memory that is exposed with no key is read by message.
inline constexpr uint64_t kNoKey = UINT64_MAX;

// What a caller asks of the engine.
struct Command {
  enum class Kind : uint8_t {
    kPut,
    kGet,
    kAtomic,
    kNotify,  // A put of `local`, and then of `word` to the offset `notify_at`.
    kPack,
    kFlush,
    kAck,  // Stands for a reply that a put or an atomic has asked for.
  };

  Kind kind;
  // Its caller or its target is sure to wait for it, so no flush needs to.
  bool awaited = false;
  Location remote{};
  std::span<std::byte> local{};  // For an atomic, where the old value goes, if anywhere.
  Request* request = nullptr;    // Completed when `local` is free, or a flush is over.
  Atomic atomic{};
  uint64_t word = 0;
  size_t notify_at = 0;
  std::optional<RemoteAddress> exposed{};  // For a get, in place of `remote`. It may have kNoKey.
  // For a put where there is no RDMA: a word of the library segment, which counts the bytes as they
  // land.
  std::optional<size_t> counter_at{};
  bool is_small = false;   // It might have been packed, and so belongs to a burst if there is one.
  bool is_signal = false;  // An atomic that must wake its target.
  bool follows_puts = false;  // As if a fence came before it, but in its own flow alone.
};

// A command that the engine has accepted. `local` and `remote` move on as its fragments are posted.
struct Operation : Command {
  Operation(const Command& command, Flow& its_flow) noexcept : Command(command), flow(its_flow) {}

  Flow& flow;
  std::pmr::list<Operation>::iterator position;
  Operation* next = nullptr;
  uint64_t epoch = 0;
  uint64_t updates_to_follow = 0;  // A fence has put so many of the flow's updates before it.
  int pending = 1;  // Its fragments under way, and one more until the last has been posted.
  bool is_bulk = false;
  bool is_retry = false;
  bool needs_reply = false;           // For a flush: whatever else is known of the flow's messages.
  LocalRegions::Pointer region;       // Of `local`, if that is registered.
  std::shared_ptr<std::byte[]> copy;  // Of a put's source, if its caller has been let go.
  std::unique_ptr<Pack> pack;
};

// One call of the driver, or one reply that is awaited.
struct Fragment : Token {
  enum class Role : uint8_t { kPlain, kAtomic, kWriteFlush, kReply };

  void use(RemoteRegion& remote) noexcept {
    region = &remote;
    ++remote.users;
  }

  Role role = Role::kPlain;
  bool is_bulk = false;
  bool is_bounced_message = false;
  uint32_t number = 0;  // Its place in the worker's pool, by which a reply names it.
  Peer* peer = nullptr;
  Peer* hop = nullptr;             // Whose connection carries it: the peer's, or its gateway's.
  RemoteRegion* region = nullptr;  // Whose key it uses.
  Operation* operation = nullptr;  // Null if no operation has to wait for it.
  size_t bulk_bytes = 0;           // Its part of the peer's window.
  uint64_t acks = 0;               // A reply proves that so many of the flow's updates are done.
  BouncePool* pool = nullptr;
  std::byte* bounce = nullptr;
  std::span<std::byte> copy_to{};  // From the bounce buffer or the reply.
  std::shared_ptr<void> payload_storage{};
};

struct Peer {
  // A reply, a key, or another PE's message that this one passes on. It is in no flow's order, as
  // the peer's flows may be waiting for it.
  struct ControlMessage {
    Header header;
    std::span<const std::byte> payload{};
    std::shared_ptr<void> storage{};  // Of a payload that is not in the program's memory.
    Peer* sender = nullptr;           // If that is another PE.
  };

  // A key that its owner has recalled.
  struct RetiredKey {
    RemoteRegions::Entry entry;
    uint64_t receipt;  // For the kKeyDropped, if the owner wants one.
    bool is_flushed = false;
  };

  // A message that has come before its turn.
  struct HeldMessage {
    Header header;
    std::vector<std::byte> payload;
  };

  Peer(int number, std::pmr::memory_resource& pool) : pe(number), control(&pool) {}

  // What a held message waits for may not be urgent, and must be watched for all the same.
  bool has_queued() const noexcept {
    return !control.empty() || !held.empty() || !retired_keys.empty();
  }
  bool is_reachable() const noexcept { return next_hop->connection != nullptr; }
  bool has_rdma() const noexcept { return connection != nullptr && connection->limits().rdma; }
  bool has_room(bool for_bulk) const noexcept {
    return posted.has_room(for_bulk, connection->limits().max_posted);
  }

  int pe;
  Connection* connection = nullptr;  // Null until the service thread has made it.
  RemoteRegions regions;
  std::list<RetiredKey> retired_keys;
  bool key_wanted = false;
  bool listed_as_stalled = false;
  Quota posted;
  size_t bounced_messages = 0;  // Under way.
  size_t bulk_bytes = 0;        // Under way, of all contexts.
  size_t pack_bytes = 0;        // The capacity of its packs, open or under way, of all contexts.

  Peer* next_hop = this;      // Its gateway, for as long as its messages are relayed.
  bool is_in_budget = false;  // It has a connection, or one is being made.
  size_t relayed_bytes = 0;   // Since this PE last tried to connect to it.
  unsigned refusals = 0;      // Each doubles the traffic that earns it another call.
  size_t relays_unpaid = 0;   // Messages given to it to pass on, for which no credit has come.
  size_t credit_owed = 0;     // Its messages that this PE has passed on.

  uint64_t sent = 0;
  std::pmr::list<ControlMessage> control;

  uint64_t executed = 0;
  std::map<uint64_t, HeldMessage> held;  // By sequence.
};

// The traffic of one context to one peer. This is what a fence orders and a flush completes.
//
// An update is a put or an atomic that goes as a message. The counts of updates only grow.
struct Flow {
  Flow(FlowSet& owner, Peer& to, std::pmr::memory_resource& pool)
      : pe(to.pe), set(owner), peer(to), flushable(&pool), awaited(&pool) {}

  bool has_queued() const noexcept { return !backlog.empty() || !bulk.empty() || !retries.empty(); }
  bool is_dirty() const noexcept {
    return !flushable.empty() || unflushed_writes || write_flushes > 0 ||
           updates_acked < updates_sent || pack != nullptr;
  }

  int pe;
  // A put of up to this may be written inline at once, as no fence is in its way.
  size_t clear_bytes = 0;
  std::unique_ptr<Pack> pack;  // The open one. It leaves before any later operation.
  bool unflushed_writes = false;
  bool listed_as_dirty = false;
  bool listed_as_stalled = false;
  bool listed_as_notified = false;
  bool listed_as_holding = false;
  bool listed_as_clear = false;
  FlowSet& set;
  Peer& peer;

  // The operations that are not over, oldest first. A flush is over when it reaches the front.
  std::pmr::list<Operation> flushable;
  std::pmr::list<Operation> awaited;

  // Those not yet posted in full. A large transfer moves on from `backlog` to `bulk`, where later
  // operations pass it. `retries` has the compare-and-swap loops that must go round again.
  IntrusiveQueue<Operation> backlog;
  IntrusiveQueue<Operation> bulk;
  IntrusiveQueue<Operation> retries;

  uint64_t burst = 0;          // The number of the last burst in which it had a small operation.
  size_t run = 0;              // Small operations in a row, in that burst.
  size_t last_pack_bytes = 0;  // A guess at what the next pack will need.
  size_t packs_under_way = 0;
  size_t chained = 0;  // Atomics in the backlog that wait to be posted together.

  uint64_t epoch = 0;        // The last fence that has been passed.
  uint64_t dirty_since = 0;  // No unfinished operation is from before this epoch.
  size_t adapter_atomics = 0;
  size_t atomic_loops = 0;  // Those of them that may have to go round again.
  size_t write_flushes = 0;

  uint64_t updates_sent = 0;
  uint64_t updates_acked = 0;
  uint64_t updates_asked = 0;    // A reply will acknowledge so many.
  uint64_t updates_covered = 0;  // Likewise, and a flushable operation waits for that reply.
  uint64_t updates_before_fence = 0;
  uint64_t updates_at_last_flush = 0;
  bool last_flush_was_for_one = false;
};

// The network's side of a context: its worker, its fence epoch, and a flow for each peer it has
// used. It makes no connection of its own.
struct FlowSet {
  // A dense set visits every PE in turn, so its traffic is no reason to connect to any one.
  enum class Pattern : uint8_t { kAny, kDense };

  FlowSet(Worker& its_worker, Pattern its_pattern) : worker(its_worker), pattern(its_pattern) {}

  // Null if the flow is not in the cache. `pe` may be any number.
  [[gnu::always_inline]] Flow* cached(int pe) const noexcept {
    Flow* flow = cache[static_cast<unsigned>(pe) & cache_mask];
    return flow != nullptr && flow->pe == pe ? flow : nullptr;
  }

  Worker& worker;
  std::vector<Flow*> cache{nullptr};  // By the low bits of the PE's number. It grows with `flows`.
  unsigned cache_mask = 0;
  uint64_t epoch = 0;
  std::atomic<bool> in_session = false;  // The program has said that small operations may wait.
  Pattern pattern;
  size_t routed_packs = 0;  // Open, or not yet acknowledged.
  std::unordered_map<int, Flow> flows;
  std::vector<Flow*> dirty;  // All that a flush might have to wait for.
  std::vector<Flow*> clear;  // Where writes may be reordered, all whose `clear_bytes` a fence ends.
};

}  // namespace pgas::net
