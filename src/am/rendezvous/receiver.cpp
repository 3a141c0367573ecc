#include "am/rendezvous/receiver.hpp"

#include "am/rendezvous/copy_ring.hpp"

#include <algorithm>

namespace pgas::am {
namespace {

// The fragments that may be in flight from each PE on another node. A read from a neighbour is a
// copy that never waits for it, so for all those together this limits the work of one poll.
constexpr size_t kWindow = 4;
constexpr int kAnyNeighbour = -1;

// A sender that is slower than this with its CopyRing is busy, and the receiver reads on without
// it.
constexpr int kSpinsForAChunk = 400;
constexpr size_t kReadUnhelped = 256 * kKiB;

// The kernel copies less than 2 GiB in one call.
constexpr size_t kLargestRead = kGiB;

}  // namespace

void RendezvousReceiver::fetch(Peer& from, const ReadyToSend& rts, std::span<std::byte> dest,
                               Request& request) {
  const Download download{&from, rts, dest, &request};
  if (dest.empty()) return finish(download);
  reads_[state_.router.on_this_node(from.pe) ? kAnyNeighbour : from.pe].emplace_back(download);
}

bool RendezvousReceiver::advance_reads() {
  bool moved = false;
  for (auto sender = reads_.begin(); sender != reads_.end();) {
    moved |= advance(sender->second);
    sender = sender->second.empty() ? reads_.erase(sender) : std::next(sender);
  }
  return moved;
}

bool RendezvousReceiver::advance(std::list<Read>& reads) {
  bool moved = false;
  size_t window = kWindow;
  for (auto read = reads.begin(); read != reads.end() && window > 0;) {
    const Download& download = read->download;
    window -= std::min(window, read->fragments.pending());
    Outcome outcome = Outcome::kRead;
    for (; window > 0 && outcome == Outcome::kRead && download.started < download.dest.size();
         --window) {
      outcome = read_fragment(*read);
      moved |= outcome != Outcome::kRefused;
    }
    if (outcome == Outcome::kForbidden) {
      ask_for_pieces(download);
    } else if (download.started == download.dest.size() && read->fragments.done()) {
      finish(download);
    } else {
      ++read;
      continue;
    }
    read = reads.erase(read);
    moved = true;
  }
  return moved;
}

RendezvousReceiver::Outcome RendezvousReceiver::read_fragment(Read& read) {
  auto& [from, rts, dest, request, started] = read.download;
  const size_t bytes = std::min({rts.in_one_read ? SIZE_MAX : state_.layout.fragment_bytes,
                                 kLargestRead, dest.size() - started});
  if (rts.symmetric && state_.router.reads_without_waiting(from->pe, rts.where)) {
    if (!state_.router.try_get(from->pe, dest.subspan(started, bytes), rts.where + started,
                               read.fragments)) {
      return Outcome::kRefused;
    }
  } else if (rts.exposed) {
    if (!state_.router.try_get(from->pe, dest.subspan(started, bytes),
                               net::RemoteAddress{rts.address + started, rts.key},
                               read.fragments)) {
      return Outcome::kRefused;
    }
  } else if (!read_from_neighbour(read.download, bytes)) {
    return Outcome::kForbidden;
  }
  started += bytes;
  state_.counters.rendezvous_reads.add();
  return Outcome::kRead;
}

bool RendezvousReceiver::read_from_neighbour(const Download& download, size_t bytes) const {
  const int pe = download.from->pe;
  const auto read = [&](size_t at, size_t length) {
    return neighbours_.read(pe, download.dest.subspan(at, length), download.rts.address + at);
  };
  if (!download.rts.helped) return read(download.started, bytes);

  CopyRing& ring = *state_.on<CopyRing>(pe, state_.layout.copy_ring);
  const size_t end = download.started + bytes;
  for (size_t at = download.started; at < end;) {
    const bool is_head = at < CopyRing::kHeadStart;
    if (!is_head &&
        state_.router.waiter().spin_until([&] { return ring.has(at); }, kSpinsForAChunk)) {
      at += ring.take(at, download.dest.subspan(at, end - at));
      continue;
    }
    const size_t length = std::min(end - at, is_head ? CopyRing::kHeadStart - at : kReadUnhelped);
    // So a sender that comes back works beyond this part.
    ring.pass(at + length);
    if (!read(at, length)) return false;
    at += length;
  }
  return true;
}

void RendezvousReceiver::ask_for_pieces(Download download) {
  download.started = 0;
  awaiting_pieces_.emplace(std::pair(download.from->pe, download.rts.fin_slot), download);
  state_.counters.pipelined_copies.add();
  write_reply(download, ReplyKind::kPiecesWanted, download.dest.size());
}

void RendezvousReceiver::take_piece(Peer& from, Record piece) {
  const std::pair key(from.pe, piece.head().key);
  Download& download = awaiting_pieces_.at(key);
  std::ranges::copy(piece.body(), &download.dest[download.started]);
  download.started += piece.body().size();
  state_.counters.rendezvous_reads.add();
  if (download.started < download.dest.size()) return;
  finish(download);
  awaiting_pieces_.erase(key);
}

void RendezvousReceiver::finish(const Download& download) {
  state_.counters.fins_sent.add();
  write_reply(download, ReplyKind::kFin);
  download.request->complete();
}

void RendezvousReceiver::write_reply(const Download& download, ReplyKind kind, size_t bytes) {
  static_assert(2 * Layout::kFinSlots <= 1 << ReplyLink::kReplyBits);
  Peer& to = *download.from;
  const uint32_t reply = reply_number(download.rts.fin_slot, kind);
  to.send_ring.answer(state_.layout.reply(reply), ReplyLink{to.newest_reply.reply, bytes}.word());
  to.newest_reply = {reply, to.newest_reply.count + 1};
  to.send_ring.answer(state_.layout.replies(state_.router.pe()), to.newest_reply.word());
}

}  // namespace pgas::am
