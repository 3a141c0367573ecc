#include "coll/executor.hpp"

#include <cstring>

#include "core/error.hpp"

namespace pgas::coll {
namespace {

using Use = Step::Use;

constexpr size_t kScratchWorthKeeping = 4 * kMiB;

// A smaller part goes in one message, or is over too soon for a pipeline to gain. The receiver's
// counter sets the upper limit.
constexpr size_t kWorthPushing = 64 * kKiB;

// A tag has its key, and then a bit that sets a push's ReadyToReceive apart from the steps. Above
// that are a bit for a push's announcement, the kind and the low bits of the root, which are there
// to be checked.
constexpr uint64_t kReadyBit = uint64_t{1} << Executor::kKeyBits;
constexpr uint64_t kAnnouncementBit = kReadyBit << 1;
constexpr int kKindShift = Executor::kKeyBits + 2;
constexpr int kRootShift = kKindShift + 3;
constexpr uint64_t kCheckedBits = UINT64_MAX << (Executor::kKeyBits + 1);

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
         static_cast<uint64_t>(args.kind) << kKindShift | (key % kReadyBit);
  begun_ = concluded_ = 0;
  steps_.clear();
  return steps_;
}

bool Executor::advance() {
  const size_t before = begun_ + concluded_;
  for (; !is_over(); ++concluded_) {
    for (; may_begin_next(); ++begun_) begin(steps_[begun_], exchange_of(begun_));
    const Step& step = steps_[concluded_];
    const Exchange& oldest = exchange_of(concluded_);
    const bool has_sent = !pushes(step.sent) || advance_pushed_send(step);
    const bool has_received = pushes(step.received) ? advance_pushed_receive(step, oldest)
                                                    : has_come(step.received, oldest);
    if (!has_sent || !has_received || !oldest.send.done()) {
      if (lookout_.is_due()) require_partners(step, oldest);
      return begun_ + concluded_ != before;
    }
    conclude(step);
  }
  if (scratch_bytes_ > kScratchWorthKeeping) {
    scratch_.reset();
    scratch_bytes_ = 0;
  }
  return true;
}

// The first messages leave before the first poll.
void Executor::wait() {
  setup_.router.waiter().announce_wait();
  advance();
  setup_.router.waiter().until([this] { return is_over() || (advance() && is_over()); });
}

bool Executor::pushes(const Step::Part& part) const noexcept {
  return part.bytes >= kWorthPushing && part.bytes <= UINT32_MAX && args_.may_push &&
         setup_.staging != nullptr;
}

bool Executor::may_begin_next() const noexcept {
  if (begun_ == concluded_) return true;
  if (begun_ == steps_.size() || begun_ - concluded_ == exchanges_.size()) return false;
  const auto is_pushing = [this](const Step& it) { return pushes(it.sent) || pushes(it.received); };
  return steps_[begun_].overlaps && !is_pushing(steps_[begun_]) && !is_pushing(steps_[concluded_]);
}

const std::byte* Executor::readable(size_t step) const noexcept {
  return step == 0 && args_.source != nullptr ? args_.source : args_.buffer.data();
}

// What a partner may be waiting for comes first.
void Executor::begin(const Step& step, Exchange& exchange) {
  if (transport_ == nullptr) transport_ = &setup_.transport();
  const auto [to, sent_at, sent] = step.sent;
  const auto [from, received_at, received] = step.received;
  std::construct_at(&exchange.send, to != Step::kNobody ? 1 : 0);
  std::construct_at(&exchange.receive, from != Step::kNobody ? 1 : 0);
  if (pushes(step.received)) begin_pushed_receive(step, exchange);
  const std::span data(readable(begun_) + sent_at, sent);
  if (pushes(step.sent)) {
    transport_->send_step(to, tag_ | kAnnouncementBit, bytes_of(own_announcement_ = sent), false,
                          exchange.send);
    push_sender_.begin(to, data);
    transport_->receive_step({to, tag_ | kReadyBit, kCheckedBits},
                             std::as_writable_bytes(std::span(&push_sender_.ready, 1)),
                             push_sender_.heard);
  } else if (to != Step::kNobody) {
    const bool one_way =
        args_.kind == CollectiveArgs::Kind::kBroadcast || args_.kind == CollectiveArgs::Kind::kScan;
    transport_->send_step(to, tag_, data, one_way, exchange.send);
  }
  if (from == Step::kNobody || pushes(step.received)) return;
  transport_->receive_step(
      {from, tag_, kCheckedBits},
      step.use == Use::kReplace ? args_.buffer.subspan(received_at, received) : scratch(received),
      exchange.receive);
}

void Executor::begin_pushed_receive(const Step& step, Exchange& exchange) {
  const auto [from, offset, bytes] = step.received;
  std::optional<Location> dest;
  if (step.use == Use::kReplace) {
    dest = setup_.router.addresses().locate("dest", &args_.buffer[offset], bytes, Access::kWrite);
  }
  push_receiver_.begin(dest, bytes);
  taken_in_ = 0;
  transport_->receive_step({from, tag_, kCheckedBits},
                           std::as_writable_bytes(std::span(&announced_bytes_, 1)),
                           exchange.receive);
  advance_pushed_receive(step, exchange);
}

// These two return whether their half of the step is over.
bool Executor::advance_pushed_send(const Step& step) {
  if (!push_sender_.heard.done()) return false;
  check_agreement(push_sender_.heard.receipt.value(), kReadyBit,
                  push_sender_.ready.bytes == step.sent.bytes);
  push_sender_.advance(setup_.router);
  return push_sender_.is_over();
}

bool Executor::advance_pushed_receive(const Step& step, const Exchange& exchange) {
  const auto [from, offset, bytes] = step.received;
  const bool sender_has_come = exchange.receive.done();
  if (sender_has_come) {
    check_agreement(exchange.receive.receipt.value(), kAnnouncementBit, announced_bytes_ == bytes);
  }
  if (taken_in_ == bytes) return sender_has_come && ready_sent_.done();
  if (!push_receiver_.has_place()) {
    const ReadyToReceive* ready =
        push_receiver_.find_place(*setup_.staging, setup_.router.addresses(), sender_has_come);
    if (ready == nullptr) return false;
    transport_->send_step(from, tag_ | kReadyBit, bytes_of(*ready), false,
                          *std::construct_at(&ready_sent_, 1));
    return false;
  }
  const std::span fresh = push_receiver_.arrived().subspan(taken_in_);
  if (step.use != Use::kReplace && !fresh.empty()) combine(step, taken_in_, fresh);
  taken_in_ += fresh.size();
  if (taken_in_ < bytes) return false;
  push_receiver_.end();
  return sender_has_come && ready_sent_.done();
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
  require(step.sent.pe, push_sender_.heard);
}

// It checks at once, as a member that disagrees may never take what this one sends.
bool Executor::has_come(const Step::Part& part, const Exchange& exchange) const {
  if (part.pe == Step::kNobody) return true;
  if (!exchange.receive.done()) return false;
  const pgas_receipt& receipt = exchange.receive.receipt.value();
  check_agreement(receipt, 0, receipt.bytes == part.bytes);
  return true;
}

void Executor::conclude(const Step& step) {
  const size_t bytes = pushes(step.received) ? 0 : step.received.bytes;
  if (step.use != Use::kReplace && bytes != 0) combine(step, 0, scratch(bytes));
}

// `theirs` is a part of what the step receives, from `skipped` bytes on.
void Executor::combine(const Step& step, size_t skipped, std::span<std::byte> theirs) const {
  const size_t offset = step.received.offset + skipped;
  std::byte* result = &args_.buffer[offset];
  const std::byte* ours = readable(concluded_) + offset;
  const size_t count = theirs.size() / args_.op.element_bytes;
  if (step.use == Use::kRightOperand) return args_.op.combine(result, ours, theirs.data(), count);
  if (ours != result) return args_.op.combine(result, theirs.data(), ours, count);
  if (step.use == Use::kFirstPrefix) std::ranges::copy(theirs, args_.prefix);
  if (step.use == Use::kPrefix) args_.op.combine(args_.prefix, theirs.data(), args_.prefix, count);
  args_.op.combine_from_left(theirs.data(), result, count);
}

// `flag` is the bit of a push that the message should have.
void Executor::check_agreement(const pgas_receipt& receipt, uint64_t flag, bool sizes_agree) const {
  if (receipt.tag >> kKindShift != tag_ >> kKindShift) {
    throw Error("this PE started {} where PE {} started {}", describe(tag_), receipt.source,
                describe(receipt.tag));
  }
  if (receipt.tag != (tag_ | flag) || !sizes_agree) {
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
