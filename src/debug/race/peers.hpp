// What the PEs' detectors tell each other.
//
// The owner of the memory judges each access. The access is logged to the owner before it is
// carried out, so whoever has seen its effect can find it in the owner's history.
#pragma once

#include <optional>

#include "debug/race/history.hpp"
#include "debug/race/objects.hpp"
#include "debug/race/streams.hpp"

namespace pgas::debug::race {

// Names a clock that one PE posts to another, for a collective, a message or a query.
struct Label {
  enum class Kind : uint64_t { kCollective, kActive, kTagged, kAnswer };

  Kind kind;
  uint64_t series;  // The group or the channel.
  uint64_t number;

  auto operator<=>(const Label&) const = default;
};

// The other PE of a post.
struct Correspondent {
  int pe;
  Label label;

  auto operator<=>(const Correspondent&) const = default;
};

// One member's part in passing clocks round a group. Whichever thread finds the clock that it lacks
// takes it further, so it needs nothing of the program but its start.
struct Exchange {
  // A step posts all that is known so far, or waits for a clock and adds it.
  enum class Direction { kTo, kFrom };
  struct Step {
    Direction direction;
    Correspondent other;
  };

  bool is_done() const noexcept { return taken == steps.size(); }

  Clock known;
  Vector<Step> steps;
  Streams::Reader reader;
  size_t taken = 0;
};
using ExchangePointer = std::shared_ptr<Exchange>;

// Not thread-safe. What is sent only joins a stream, and Streams::send() must follow.
class Peers {
 public:
  // The memory of this PE, for the accesses and queries of the others.
  class Owner {
   public:
    virtual void judge(Location start, size_t bytes, const EventPointer& event) = 0;
    virtual Landing next_landing(Location word) = 0;
    virtual void observe(Location word, size_t bytes, Clock& clock) = 0;

   protected:
    ~Owner() = default;
  };

  Peers(Streams& streams, Owner& owner, int pe) noexcept
      : streams_(streams), owner_(owner), pe_(pe) {}

  // The signal of a put-with-signal comes before its data.
  void log(const Range& range, const Access& access,
           const std::shared_ptr<const Snapshot>& snapshot);

  // Asks the owner of `word` what is known from observing it.
  ExchangePointer query(const Range& word);

  // Takes the steps that need not wait. receive() takes the others.
  void advance(const ExchangePointer& exchange);

  // Clocks with one label are joined.
  void post(const Correspondent& to, const Clock& clock, Streams::Reader reader);

  // Moves the clocks whose numbers are from `lowest` to that of `from` into `clock`. Returns
  // whether there were any.
  bool take(const Correspondent& from, uint64_t lowest, Clock& clock);
  const Clock* find(const Correspondent& from) const;

  // Handles all that has arrived. Returns whether anything has.
  bool receive();

  // For a thread that has learned of `clock`.
  void advance_past(const Clock& clock) noexcept {
    lamport_ = std::max(lamport_, clock.lamport) + 1;
  }
  uint64_t lamport() const noexcept { return lamport_; }

 private:
  struct Head {
    enum class Type : uint32_t { kClock, kAccess, kRange, kQuery, kPost };

    Type type;
    uint32_t bytes;  // Of the body, which follows.
    uint64_t lamport;
  };
  struct Place {
    Location start;
    size_t bytes;
  };
  struct Query {
    Place word;
    uint64_t number;
  };

  // A range belongs to the latest access in its stream, and an access to the latest clock.
  struct Outgoing {
    std::shared_ptr<const Snapshot> snapshot;
    std::optional<Access> access;
  };
  struct Incoming {
    std::optional<Head> next() const noexcept;

    int pe;
    Vector<std::byte> bytes{};
    size_t read = 0;
    bool is_listed = false;
    std::shared_ptr<const Snapshot> snapshot{};
    std::shared_ptr<Event> event{};
    Landing landing{};
  };

  void send(int pe, Head::Type type, uint64_t lamport, std::span<const std::byte> body,
            std::span<const std::byte> more = {}, Streams::Reader reader = Streams::Reader::kAny);
  bool read_streams();
  void handle_in_causal_order();
  void handle(Incoming& from, const Head& head, std::span<const std::byte> body);

  Streams& streams_;
  Owner& owner_;
  int pe_;
  uint64_t lamport_ = 0;
  uint64_t queries_made_ = 0;
  HashMap<int, Outgoing> outgoing_;
  HashMap<int, Incoming> incoming_;
  Vector<Incoming*> with_bytes_;
  Vector<std::pair<int, Query>> queries_;
  Map<Correspondent, Clock> posted_;
  Map<Correspondent, ExchangePointer> awaited_;
};

}  // namespace pgas::debug::race
