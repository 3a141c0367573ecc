#include "coll/executor.hpp"

#include <cstring>

#include "core/error.hpp"

namespace pgas::coll {
namespace {

using Use = Step::Use;

constexpr size_t kScratchWorthKeeping = 4 * kMiB;

// Above its key, a tag has the kind and the low bits of the root, which are there to be checked.
constexpr int kKindShift = Executor::kKeyBits;
constexpr int kRootShift = kKindShift + 3;
constexpr uint64_t kCheckedBits = UINT64_MAX << kKindShift;

std::string describe(uint64_t tag) {
  constexpr std::array kNames{"a barrier", "a broadcast", "a reduction",
                              "a scan",    "a collect",   "an all-to-all"};
  const uint64_t kind = tag >> kKindShift & 7;
  if (kind != static_cast<uint64_t>(CollectiveArgs::Kind::kBroadcast)) return kNames.at(kind);
  return fmt::format("a broadcast from {}", tag >> kRootShift);
}

}  // namespace

Schedule& Executor::start(uint64_t key, const CollectiveArgs& args) {
  args_ = args;
  tag_ = static_cast<uint64_t>(args.root) << kRootShift |
         static_cast<uint64_t>(args.kind) << kKindShift | (key & ~kCheckedBits);
  begun_ = concluded_ = 0;
  steps_.clear();
  return steps_;
}

bool Executor::advance() {
  const size_t before = begun_ + concluded_;
  for (; !is_over(); ++concluded_) {
    while (begun_ == concluded_ || (begun_ < steps_.size() && steps_[begun_].overlaps &&
                                    begun_ - concluded_ < exchanges_.size())) {
      begin(steps_[begun_], exchange_of(begun_));
      ++begun_;
    }
    const Exchange& oldest = exchange_of(concluded_);
    if (!oldest.receive.done() || !oldest.send.done()) {
      if (lookout_.is_due()) require_partners(steps_[concluded_], oldest);
      return begun_ + concluded_ != before;
    }
    conclude(steps_[concluded_], oldest);
  }
  if (scratch_bytes_ > kScratchWorthKeeping) {
    scratch_.reset();
    scratch_bytes_ = 0;
  }
  return true;
}

// The first messages leave before the first poll.
void Executor::wait() {
  advance();
  setup_.router.waiter().until([this] { return is_over() || (advance() && is_over()); });
}

// The send comes first, as a partner may be waiting for it.
void Executor::begin(const Step& step, Exchange& exchange) {
  if (transport_ == nullptr) transport_ = &setup_.transport();
  const auto [to, sent_at, sent] = step.sent;
  const auto [from, received_at, received] = step.received;
  std::construct_at(&exchange.send, to != Step::kNobody ? 1 : 0);
  std::construct_at(&exchange.receive, from != Step::kNobody ? 1 : 0);
  if (to != Step::kNobody) {
    const bool one_way =
        args_.kind == CollectiveArgs::Kind::kBroadcast || args_.kind == CollectiveArgs::Kind::kScan;
    transport_->send_step(to, tag_, args_.buffer.subspan(sent_at, sent), one_way, exchange.send);
  }
  if (from == Step::kNobody) return;
  transport_->receive_step(
      {from, tag_, kCheckedBits},
      step.use == Use::kReplace ? args_.buffer.subspan(received_at, received) : scratch(received),
      exchange.receive);
}

void Executor::require_partners(const Step& step, const Exchange& exchange) {
  const auto require = [&](int pe, const Request& request) {
    if (request.done()) return;
    lookout_.require(pe, [&] {
      transport_->catch_up_with(pe);
      return request.done();
    });
  };
  require(step.received.pe, exchange.receive);
  require(step.sent.pe, exchange.send);
}

void Executor::conclude(const Step& step, const Exchange& exchange) {
  const auto [from, offset, bytes] = step.received;
  if (from == Step::kNobody) return;
  check_agreement(step.received, exchange.receive.receipt.value());
  if (step.use == Use::kReplace || bytes == 0) return;

  std::byte* ours = &args_.buffer[offset];
  void* theirs = scratch_.get();
  const size_t count = bytes / args_.op.element_bytes;
  if (step.use == Use::kRightOperand) return args_.op.combine(ours, ours, theirs, count);
  if (step.use == Use::kFirstPrefix) std::memcpy(args_.prefix, theirs, bytes);
  if (step.use == Use::kPrefix) args_.op.combine(args_.prefix, theirs, args_.prefix, count);
  args_.op.combine_from_left(theirs, ours, count);
}

void Executor::check_agreement(const Step::Part& received, const pgas_receipt& receipt) const {
  if (receipt.tag != tag_) {
    throw Error("this PE started {} where PE {} started {}", describe(tag_), receipt.source,
                describe(receipt.tag));
  }
  if (receipt.bytes != received.bytes) {
    throw Error("this PE started {} of {} bytes, and PE {} one of another size", describe(tag_),
                args_.buffer.size(), receipt.source);
  }
}

std::span<std::byte> Executor::scratch(size_t bytes) {
  if (bytes > scratch_bytes_) {
    scratch_bytes_ = round_up(bytes, kCacheLine);
    scratch_.reset(std::aligned_alloc(kCacheLine, scratch_bytes_));
    if (!scratch_) throw Error("no memory for {} bytes of a reduction", bytes);
  }
  return {static_cast<std::byte*>(scratch_.get()), bytes};
}

}  // namespace pgas::coll
