#include "debug/shuffle/delay_queue.hpp"

#include <algorithm>

namespace pgas::debug {
namespace {

using Kind = Transfer::Kind;

constexpr size_t kMostParcels = 512;
constexpr size_t kMostCopiedBytes = 64 * kMiB;
constexpr uint64_t kOneLeaderIn = 64;  // Is not the newest.

void carry_out(Router& router, const Transfer& it) {
  if (it.kind == Kind::kGet) return router.get(it.pe, it.local, it.remote, it.bytes);
  if (it.operation) return router.atomic(it.pe, it.remote, *it.operation, it.local);
  if (it.strides) return router.put_strided(it.pe, it.remote, it.local, *it.strides);
  if (it.bytes != 0) router.put(it.pe, it.remote, it.local, it.bytes);
  if (!it.signal) return;
  router.fence();
  router.signal(it.pe, it.signal->word, it.signal->operation);
}

}  // namespace

void Hold::add(const Transfer& transfer) {
  Parcel& parcel =
      parcels_.emplace_back(Parcel{transfer, next_number_++, fences_[transfer.context], random_()});
  if (transfer.kind != Kind::kPut || transfer.settle == Settle::kByQuiet) return;
  Strides packing = transfer.strides.value_or(Strides{transfer.bytes, 1, 0, 0});
  packing.dest_step = packing.block_bytes;
  parcel.copy.resize(transfer.bytes);
  if (transfer.bytes != 0) {
    copy_strided(parcel.copy.data(), static_cast<const std::byte*>(transfer.local), packing);
  }
  parcel.transfer.local = parcel.copy.data();
  if (transfer.strides) parcel.transfer.strides->source_step = packing.block_bytes;
  copied_bytes_ += transfer.bytes;
}

bool Hold::is_full() const noexcept {
  return parcels_.size() >= kMostParcels || copied_bytes_ >= kMostCopiedBytes;
}

bool Hold::deliver_leader(const Wanted& wanted) {
  std::vector<const Parcel*> candidates;
  for (const Parcel& parcel : parcels_) {
    if (wanted(parcel)) candidates.push_back(&parcel);
  }
  if (candidates.empty()) return false;
  const Parcel* leader = candidates.back();
  if (leader->lot % kOneLeaderIn == 0)
    leader = candidates[leader->lot / kOneLeaderIn % candidates.size()];
  const Transfer leading = leader->transfer;
  deliver([&, number = leader->number, fences = leader->fences](const Parcel& parcel) {
    return parcel.number == number || (parcel.fences < fences && parcel.transfer.pe == leading.pe &&
                                       parcel.transfer.context == leading.context);
  });
  return holds(wanted);
}

void Hold::deliver_fenced(int pe) {
  deliver([&](const Parcel& parcel) {
    return parcel.transfer.pe == pe && parcel.fences < fences_[parcel.transfer.context];
  });
}

// What a fence has put before a wanted parcel must be wanted too.
void Hold::deliver(const Wanted& wanted) {
  std::vector<Parcel> leaving = take(wanted);
  std::ranges::sort(leaving, {}, [](const Parcel& it) { return std::pair(it.fences, it.lot); });
  for (const Parcel& parcel : leaving) {
    carry_out(router_, parcel.transfer);
    router_.fence();  // The order is ours to choose, and the network must keep to it.
    router_.notify(parcel.transfer.pe);
  }
}

std::vector<Hold::Parcel> Hold::take(const Wanted& wanted) {
  const auto first = std::stable_partition(parcels_.begin(), parcels_.end(), std::not_fn(wanted));
  std::vector<Parcel> taken;
  std::move(first, parcels_.end(), std::back_inserter(taken));
  parcels_.erase(first, parcels_.end());
  for (const Parcel& parcel : taken) copied_bytes_ -= parcel.copy.size();
  return taken;
}

}  // namespace pgas::debug
