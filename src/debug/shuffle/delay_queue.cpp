#include "debug/shuffle/delay_queue.hpp"

#include <algorithm>

namespace pgas::debug {
namespace {

using Kind = Transfer::Kind;

constexpr size_t kMostDelayed = 512;
constexpr size_t kMostCopiedBytes = 64 * kMiB;
constexpr uint64_t kOneLeaderIn = 64;  // One leader in this many is picked at random.

void carry_out(Router& router, const Transfer& it) {
  const Target target(*it.scope, it.pe);
  if (it.kind == Kind::kGet) return router.get(target, it.local, it.remote, it.bytes);
  if (it.operation) return router.atomic(target, it.remote, *it.operation, it.local);
  if (it.strides)
    return router.put(target, it.remote, static_cast<const std::byte*>(it.local), *it.strides);
  if (!it.signal) return router.put(target, it.remote, it.local, it.bytes);
  router.put_signal(target, it.remote, {static_cast<const std::byte*>(it.local), it.bytes},
                    LocalCompletion::kOnReturn, it.signal->word, it.signal->operation);
}

}  // namespace

void DelayQueue::add(const Transfer& transfer) {
  Delayed& delayed = delayed_.emplace_back(
      Delayed{transfer, next_number_++, fences_[transfer.context], random_()});
  if (transfer.kind != Kind::kPut || transfer.settle == LocalCompletion::kAtQuiet) return;
  Strides packing = transfer.strides.value_or(Strides{transfer.bytes, 1, 0, 0});
  packing.dest_step = packing.block_bytes;
  delayed.copy.resize(transfer.bytes);
  if (transfer.bytes != 0) {
    copy_strided(delayed.copy.data(), static_cast<const std::byte*>(transfer.local), packing);
  }
  delayed.transfer.local = delayed.copy.data();
  if (transfer.strides) delayed.transfer.strides->source_step = packing.block_bytes;
  copied_bytes_ += transfer.bytes;
}

bool DelayQueue::is_full() const noexcept {
  return delayed_.size() >= kMostDelayed || copied_bytes_ >= kMostCopiedBytes;
}

bool DelayQueue::deliver_leader(const Wanted& wanted) {
  std::vector<const Delayed*> candidates;
  for (const Delayed& delayed : delayed_) {
    if (wanted(delayed)) candidates.push_back(&delayed);
  }
  if (candidates.empty()) return false;
  const Delayed* leader = candidates.back();
  if (leader->lot % kOneLeaderIn == 0)
    leader = candidates[leader->lot / kOneLeaderIn % candidates.size()];
  const Transfer leading = leader->transfer;
  deliver([&, number = leader->number, fences = leader->fences](const Delayed& delayed) {
    return delayed.number == number ||
           (delayed.fences < fences && delayed.transfer.pe == leading.pe &&
            delayed.transfer.context == leading.context);
  });
  return holds(wanted);
}

void DelayQueue::deliver_fenced(int pe) {
  deliver([&](const Delayed& delayed) {
    return delayed.transfer.pe == pe && delayed.fences < fences_[delayed.transfer.context];
  });
}

// If `wanted` selects a transfer, it must also select those that a fence orders before that one.
void DelayQueue::deliver(const Wanted& wanted) {
  std::vector<Delayed> leaving = take(wanted);
  std::ranges::sort(leaving, {}, [](const Delayed& it) { return std::pair(it.fences, it.lot); });
  for (const Delayed& delayed : leaving) {
    carry_out(router_, delayed.transfer);
    // The order is ours to choose, and the network must keep to it.
    router_.fence(*delayed.transfer.scope);
    router_.wake(delayed.transfer.pe);
  }
}

std::vector<DelayQueue::Delayed> DelayQueue::take(const Wanted& wanted) {
  const auto first = std::stable_partition(delayed_.begin(), delayed_.end(), std::not_fn(wanted));
  std::vector<Delayed> taken;
  std::move(first, delayed_.end(), std::back_inserter(taken));
  delayed_.erase(first, delayed_.end());
  for (const Delayed& delayed : taken) copied_bytes_ -= delayed.copy.size();
  return taken;
}

}  // namespace pgas::debug
