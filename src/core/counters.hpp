#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

namespace pgas {

// One thread at a time adds to it, so that costs no more than a plain addition. Any may read it.
class Counter {
 public:
  void add(uint64_t amount = 1) noexcept {
    value_.store(get() + amount, std::memory_order_relaxed);
  }
  // For one that several threads add to.
  void add_shared(uint64_t amount = 1) noexcept {
    value_.fetch_add(amount, std::memory_order_relaxed);
  }
  uint64_t get() const noexcept { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<uint64_t> value_ = 0;
};

// What this PE has done since the outermost init.
struct Counters {
  Counter sent;
  Counter handled;
  Counter callbacks;
  Counter peers;
  Counter credit_waits;
  Counter backlog_waits;
  Counter overflow_scans;
  Counter rendezvous_reads;
  Counter pipelined_copies;
  Counter fins_sent;
  Counter connections;
  Counter relayed;
  Counter packs;
  Counter packed_records;
  Counter packed_bytes;
  Counter pack_room;
};

struct CounterName {
  std::string_view name;
  Counter Counters::*counter;
  std::string_view help;
};

inline constexpr auto kCounterNames = std::to_array<CounterName>({
    {"am.sent", &Counters::sent, "active messages accepted for sending"},
    {"am.handled", &Counters::handled, "handlers run"},
    {"am.peers", &Counters::peers,
     "PEs for which this one keeps mailbox state, but not for collectives between nodes alone"},
    {"am.credit_waits", &Counters::credit_waits, "sends that found no room in the mailbox"},
    {"am.backlog_waits", &Counters::backlog_waits, "sends held back by a receiver's backlog"},
    {"am.overflow_scans", &Counters::overflow_scans, "scans after the doorbell queue was full"},
    {"am.rendezvous_reads", &Counters::rendezvous_reads, "fragments of large payloads received"},
    {"am.pipelined_copies", &Counters::pipelined_copies,
     "large payloads that could not be read, and so came through the mailbox"},
    {"am.fins_sent", &Counters::fins_sent, "large payloads received, or declined"},
    {"net.connections", &Counters::connections, "connections to PEs on other nodes"},
    {"net.relayed", &Counters::relayed, "messages passed on to a neighbour, as its gateway"},
    {"net.bundles", &Counters::packs, "packs of small operations sent to other nodes"},
    {"net.bundle_records", &Counters::packed_records, "operations and strided rows in those packs"},
    {"net.bundle_bytes", &Counters::packed_bytes, "bytes that those packs used"},
    {"net.bundle_room", &Counters::pack_room, "bytes that as many full packs would have used"},
    {"request.callbacks", &Counters::callbacks, "completion callbacks run"},
});

}  // namespace pgas
