#include "am/collective.hpp"

#include <bit>
#include <cstring>

#include "core/error.hpp"

namespace pgas::am {
namespace {

using coll::Step;

constexpr size_t kScratchWorthKeeping = 4 * kMiB;

// Messages match by team and turn. The rest is there to be checked.
struct Tag {
  uint64_t kind : 2;
  uint64_t root : 24;
  uint64_t slot : 11;
  uint64_t turn : 27;
};
static_assert(coll::kMaxTeams <= 1 << 11);

uint64_t tag_of(uint64_t kind, uint64_t root, uint64_t slot, uint64_t turn) {
  return std::bit_cast<uint64_t>(Tag{kind & 0x3, root & 0xffffff, slot & 0x7ff, turn & 0x7ffffff});
}

std::string describe(uint64_t tag) {
  const auto fields = std::bit_cast<Tag>(tag);
  const auto kind = static_cast<CollectiveArgs::Kind>(fields.kind);
  if (kind == CollectiveArgs::Kind::kBarrier) return "a barrier";
  if (kind == CollectiveArgs::Kind::kReduction) return "a reduction";
  return fmt::format("a broadcast from {}", uint64_t{fields.root});
}

}  // namespace

void Collective::start(const coll::Team& team, uint32_t turn, const CollectiveArgs& errand,
                       Request& request) {
  team_ = &team;
  errand_ = errand;
  tag_ = tag_of(static_cast<uint64_t>(errand.kind), static_cast<uint64_t>(errand.root),
                static_cast<uint64_t>(team.slot()), turn);
  request_ = &request;
  next_ = 0;
  steps_.clear();
  const size_t bytes = errand.buffer.size();
  switch (errand.kind) {
    case CollectiveArgs::Kind::kBarrier:
      return plan_barrier(steps_, team.rank(), team.size());
    case CollectiveArgs::Kind::kBroadcast:
      return plan_broadcast(steps_, team.rank(), team.size(), errand.root, bytes);
    case CollectiveArgs::Kind::kReduction:
      return plan_reduction(steps_, team.rank(), team.size(), bytes / errand.element_bytes,
                            errand.element_bytes);
  }
}

bool Collective::advance() {
  for (bool moved = false; next_ < steps_.size(); ++next_, moved = true) {
    const Step& step = steps_[next_];
    if (!std::exchange(begun_, true)) {
      begin(step);
      moved = true;
    }
    if (!has_received(step) || !has_sent()) {
      if (lookout_.is_due()) require_partners(step);
      return moved;
    }
    conclude(step);
    begun_ = false;
  }
  if (scratch_bytes_ > kScratchWorthKeeping) {
    scratch_.reset();
    scratch_bytes_ = 0;
  }
  std::exchange(request_, nullptr)->complete();
  return true;
}

void Collective::begin(const Step& step) {
  Channel& channel = messenger_.own_channel();
  if (const auto [rank, offset, bytes] = step.received; rank != Step::kNobody) {
    messenger_.start_receive(
        channel, {team_->pe(rank), tag_, tag_of(UINT64_MAX, UINT64_MAX, 0, 0)},
        step.use == Step::Use::kReplace ? errand_.buffer.subspan(offset, bytes) : scratch(bytes),
        *std::construct_at(&receive_, 1));
  }
  if (const auto [rank, offset, bytes] = step.sent; rank != Step::kNobody) {
    const SendDescriptor message{
        Kind::kTagged, channel.number, tag_, {}, errand_.buffer.subspan(offset, bytes)};
    if (messenger_.start_send(channel, team_->pe(rank), message,
                              *(send_ = std::construct_at(&sending_, 1))) != PGAS_OK) {
      throw Error("{} cannot go on, as {} large messages of this PE's have yet to be received",
                  describe(tag_), Layout::kFinSlots);
    }
  }
}

bool Collective::has_received(const Step& step) const noexcept {
  return step.received.rank == Step::kNobody || receive_.done();
}

void Collective::require_partners(const Step& step) {
  const auto require = [&](int rank, auto has_acted) {
    if (has_acted()) return;
    lookout_.require(team_->pe(rank), [&] {
      messenger_.catch_up_with(team_->pe(rank));
      return has_acted();
    });
  };
  require(step.received.rank, [&] { return has_received(step); });
  require(step.sent.rank, [&] { return has_sent(); });
}

void Collective::conclude(const Step& step) {
  send_ = nullptr;
  const auto [rank, offset, bytes] = step.received;
  if (rank == Step::kNobody) return;
  check_agreement(step.received);
  if (step.use == Step::Use::kReplace || bytes == 0) return;

  std::byte* ours = &errand_.buffer[offset];
  const size_t count = bytes / errand_.element_bytes;
  if (step.use == Step::Use::kRightOperand) {
    return errand_.combine(ours, scratch_.get(), count, errand_.user);
  }
  errand_.combine(scratch_.get(), ours, count, errand_.user);
  std::memcpy(ours, scratch_.get(), bytes);
}

void Collective::check_agreement(const Step::Part& received) const {
  const pgas_receipt& receipt = receive_.receipt.value();
  if (receipt.tag != tag_) {
    throw Error("this PE started {} where PE {} started {}", describe(tag_), receipt.source,
                describe(receipt.tag));
  }
  if (receipt.bytes != received.bytes) {
    throw Error("this PE started {} of {} bytes, and PE {} one of another size", describe(tag_),
                errand_.buffer.size(), receipt.source);
  }
}

std::span<std::byte> Collective::scratch(size_t bytes) {
  if (bytes > scratch_bytes_) {
    scratch_bytes_ = round_up(bytes, kCacheLine);
    scratch_.reset(std::aligned_alloc(kCacheLine, scratch_bytes_));
    if (!scratch_) throw Error("no memory for {} bytes of a reduction", bytes);
  }
  return {static_cast<std::byte*>(scratch_.get()), bytes};
}

}  // namespace pgas::am
