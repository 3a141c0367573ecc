#pragma once

#include <pgas/am.h>

#include <deque>
#include <list>
#include <optional>
#include <span>
#include <vector>

#include "am/fetcher.hpp"
#include "am/request.hpp"

namespace pgas::am {

// Which tagged messages a receive or a probe is for.
struct Pattern {
  int rank;  // Or PGAS_ANY_PE.
  uint64_t tag;
  uint64_t ignore;

  bool matches(const pgas_receipt& message) const noexcept {
    return (rank == PGAS_ANY_PE || rank == message.source) && ((tag ^ message.tag) & ~ignore) == 0;
  }
};

// Pairs one channel's tagged messages with its receives, oldest with oldest.
class Matcher {
 public:
  Matcher(Site& site, Fetcher& fetcher, int channel) noexcept
      : site_(site), fetcher_(fetcher), channel_(channel) {}

  void arrive(Peer& from, int rank, Record record);
  void receive(const Pattern& pattern, std::span<std::byte> room, Request& request);
  std::optional<pgas_receipt> probe(const Pattern& pattern) const;

  size_t unmatched() const noexcept { return unmatched_.size(); }

  // `request` is posted here, and unmatched.
  void withdraw(const Request& request);

  // Declines every message, which lets its sender go on, and fails every receive.
  void abandon();

 private:
  struct Receive {
    Pattern pattern;
    std::span<std::byte> room;
    Request* request;
  };

  struct Unmatched {
    Peer* from;
    pgas_receipt receipt;
    std::vector<std::byte> record;

    size_t cost() const noexcept { return sizeof(Unmatched) + record.size(); }
  };

  void deliver(Peer& from, const pgas_receipt& receipt, Record record, const Receive& receive);
  void deliver_unmatched(std::list<Unmatched>::const_iterator message, const Receive& receive);
  std::list<Unmatched>::const_iterator find(const Pattern& pattern) const;

  Site& site_;
  Fetcher& fetcher_;
  int channel_;
  std::deque<Receive> posted_;
  std::list<Unmatched> unmatched_;
};

}  // namespace pgas::am
