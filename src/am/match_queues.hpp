// The two queues of tag matching. Short ones are searched in order. Long ones have an index for
// each shape of pattern in use, so that a match does not cost the length of the queue.
#pragma once

#include <pgas/am.h>

#include <compare>
#include <list>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "core/progress/request.hpp"

namespace pgas::am {

struct Peer;

using Pattern = Request::Pattern;

// Which parts of a message's source and tag a pattern looks at.
struct PatternShape {
  // The parts that are compared. Within an index, the oldest entry comes first.
  struct Key {
    int rank;
    uint64_t tag;
    uint64_t serial;

    auto operator<=>(const Key&) const = default;
  };

  static PatternShape of(const Pattern& pattern) noexcept {
    return {pattern.rank == PGAS_ANY_PE, pattern.ignore};
  }
  Key key_of(int rank, uint64_t tag, uint64_t serial) const noexcept {
    return {any_rank ? PGAS_ANY_PE : rank, tag & ~ignore, serial};
  }
  auto operator<=>(const PatternShape&) const = default;

  bool any_rank;
  uint64_t ignore;
};

template <class Entry>
using ShapeIndexes = std::map<PatternShape, std::map<PatternShape::Key, Entry>>;

struct Receive {
  std::span<std::byte> room;
  Request* request;
};

// Receives that wait for a message. Each one's pattern is in its Request::posting.
class PostedQueue {
 public:
  void add(const Receive& receive);
  void remove(const Request::Posting& posting);
  std::optional<Receive> take_match(const pgas_receipt& message);
  std::vector<Receive> take_all();

 private:
  std::vector<Receive> oldest_;
  ShapeIndexes<Receive> later_;
};

// Messages that wait for a receive.
class UnexpectedQueue {
 public:
  struct Message {
    Peer* from;
    pgas_receipt receipt;
    std::vector<std::byte> record;
    uint64_t serial = 0;

    size_t cost() const noexcept { return sizeof(Message) + record.size(); }
  };
  using Position = std::list<Message>::const_iterator;

  size_t size() const noexcept { return messages_.size(); }
  const Message& add(Message message);
  void remove(Position message);
  std::optional<Position> find(const Pattern& pattern);

 private:
  std::list<Message> messages_;
  uint64_t added_ = 0;
  ShapeIndexes<Position> indexes_;  // Each index covers all messages.
};

}  // namespace pgas::am
