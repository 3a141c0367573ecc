// An access to memory, and the rules of the standard by which two of them race.
#pragma once

#include <atomic>
#include <bit>
#include <memory>

#include "debug/race/clock.hpp"

namespace pgas::debug::race {

// All but the bytes that it touches. It goes to their owner in this form.
struct Access {
  enum class Kind : uint8_t {
    kRead,
    kWatch,  // A wait, a test or a volatile load.
    kAtomicRead,
    kAtomicWrite,
    kWordWrite,  // Of one aligned word, which may be a flag.
    kWrite,
  };
  enum class Role : uint8_t {
    kProgram,  // A load or a store.
    kTarget,   // The remote side of a transfer.
    kSource,   // A local buffer that a call reads.
    kResult,   // A local buffer that a call writes.
  };
  enum class Domain : uint8_t { kAny, kWorld, kShared };

  // The type of a lock, or of one of the language's atomics.
  static constexpr uint8_t kAnyType = 0;

  Kind kind;
  Role role;
  Lane lane = kNoLane;     // Of its context.
  Lane request = kNoLane;  // Waiting for a request of this lane completes it too.
  bool is_open = false;    // It outlasts its call.
  bool has_signal = false;
  uint8_t atomic_type = kAnyType;
  Domain domain = Domain::kAny;
  int peer = Key::kAllPes;  // The target of its transfer.
  SiteId site = 0;

  // Turn::stamp() fills in the rest.
  ThreadId thread{};
  bool is_intended = false;
  bool follows_shmem_ptr = false;  // Its PE may synchronize by loads and stores that are unseen.
  Time time = 0;

  bool writes() const noexcept { return kind >= Kind::kAtomicWrite; }
  bool is_atomic() const noexcept {
    return kind == Kind::kAtomicRead || kind == Kind::kAtomicWrite;
  }
  bool may_be_a_flag() const noexcept { return writes() && kind != Kind::kWrite; }

  bool operator==(const Access&) const = default;
};

constexpr bool is_one_word(size_t address, size_t bytes) noexcept {
  return std::has_single_bit(bytes) && bytes <= sizeof(uint64_t) && address % bytes == 0;
}

// Counts memory towards PGAS_RACE_HISTORY for as long as it lives.
class Charge {
 public:
  explicit Charge(size_t bytes) noexcept : bytes_(bytes) { total_ += bytes; }
  Charge(const Charge& other) noexcept : Charge(other.bytes_) {}
  Charge& operator=(const Charge&) = delete;
  ~Charge() { total_ -= bytes_; }

  static size_t total() noexcept { return total_; }

 private:
  static inline constinit std::atomic<size_t> total_ = 0;

  size_t bytes_;
};

// A clock that all accesses between two synchronizations of a thread share.
struct Snapshot {
  explicit Snapshot(Clock now)
      : clock(std::move(now)), charge(sizeof *this + clock.entries().size_bytes()) {}

  Clock clock;
  Charge charge;
};

// The number under which a PE's flag was first observed, or 0 until then. The data of a
// put-with-signal shares it with the signal.
using Landing = std::shared_ptr<Time>;

// An access as the history keeps it.
struct Event : Access {
  Event(const Access& access, std::shared_ptr<const Snapshot> at_its_start, uint64_t lamport_time)
      : Access(access), snapshot(std::move(at_its_start)), lamport(lamport_time) {}

  const Clock& clock() const noexcept { return snapshot->clock; }

  std::shared_ptr<const Snapshot> snapshot;
  uint64_t lamport;
  Landing landing;
  Charge charge{sizeof(Event) + 32};
};

// Whether the two would race if they overlapped, and nothing ordered them.
bool conflict(const Access& one, const Access& other) noexcept;

// If both are of one thread, `earlier` comes first in its program. `owner` has the memory.
bool starts_before(const Event& earlier, const Event& later, Certainty certainty) noexcept;
bool ends_before(const Event& earlier, const Event& later, int owner, Certainty certainty) noexcept;

bool is_complete(const Access& access, const Clock& clock, Certainty certainty) noexcept;

// Whether the history loses nothing by keeping `later` alone. `ordered` is as by ends_before().
bool supersedes(const Access& later, const Access& earlier, bool ordered) noexcept;

// Adds what a thread knows once it has observed the write `flag` in the memory of `owner`.
bool learn_from(const Event& flag, int owner, Clock& clock);

// Adds what the arrival of `access` at `owner` proves, by the fences that `fences` knows of.
bool learn_deliveries(const Access& access, const Clock& fences, int owner, Clock& clock);

}  // namespace pgas::debug::race
