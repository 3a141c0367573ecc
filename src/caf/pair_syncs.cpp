#include "caf/pair_syncs.hpp"

#include <utility>

#include "caf/agreement.hpp"
#include "caf/statement.hpp"

namespace pgas::caf {
namespace {

// A counter has its partner's ImageState in the top bits, so an end satisfies every wait.
constexpr int kStateShift = 62;
constexpr uint64_t kCountMask = (uint64_t{1} << kStateShift) - 1;

uint64_t* counters_for_all_pes() {
  constexpr size_t kPadding = 16;  // Keeps the two arrays out of each other's cache lines.
  return symmetric_zeros<uint64_t>(static_cast<size_t>(shmem_n_pes()) + kPadding);
}

// The image set `*`.
struct AllImages {
  size_t size() const noexcept { return count; }
  int operator[](size_t i) const noexcept { return static_cast<int>(i) + 1; }

  size_t count;
};

}  // namespace

PairSyncs::PairSyncs(const Heaps& heaps, Messages& messages, Ordering& ordering)
    : heaps_(heaps),
      messages_(messages),
      ordering_(ordering),
      counters_{counters_for_all_pes(), counters_for_all_pes()},
      partners_(static_cast<size_t>(shmem_n_pes())),
      watch_(messages.add([this](const pgas_message& request) { add_watcher(request.source); })) {}

void PairSyncs::sync(const Team& team, std::span<const int> images) {
  ++statements_;
  for (const int image : images) {
    Partner& partner = partners_[static_cast<size_t>(team.pe_of(image))];
    if (std::exchange(partner.last_listed, statements_) == statements_) {
      throw Error("image {} is in the image set twice", image);
    }
  }
  exchange(team, images);
}

void PairSyncs::sync_with_all(const Team& team) { exchange(team, AllImages{team.pes().size()}); }

template <class Images>
void PairSyncs::exchange(const Team& team, const Images& images) {
  const auto for_each_partner = [&](auto visit) {
    for (size_t i = 0; i < images.size(); ++i) {
      const int pe = team.pe_of(images[i]);
      if (pe != own_pe_) visit(images[i], pe, partners_[static_cast<size_t>(pe)]);
    }
  };
  for_each_partner([&](int /*image*/, int pe, Partner& /*partner*/) { ordering_.before_sync(pe); });
  for_each_partner([&](int /*image*/, int pe, Partner& partner) {
    shmem_signal_add(&counters_[partner.syncs % 2][own_pe_], 1, pe);
    if (partner.syncs++ == 0) messages_.notify({pe, watch_});
  });

  Absences absences;
  for_each_partner([&](int image, int pe, Partner& partner) {
    Statement::current().awaits("", pe);
    const uint64_t due = (partner.syncs + 1) / 2;
    const uint64_t counter =
        shmem_signal_wait_until(&counters_[(partner.syncs - 1) % 2][pe], SHMEM_CMP_GE, due);
    prefetch_counter(pe, partner.syncs);
    if ((counter & kCountMask) >= due) return;
    const bool stopped = static_cast<ImageState>(counter >> kStateShift) == ImageState::kStopped;
    (stopped ? absences.stopped : absences.failed) = image;
  });
  ordering_.begin_segment();
  absences.check();
}

// The partner is done with that counter, and owning its cache line shortens the next sync.
void PairSyncs::prefetch_counter(int pe, uint64_t sync) const noexcept {
  const Address counter = heaps_.address(heaps_.of_symmetric(&counters_[sync % 2][own_pe_]), pe);
  if (counter.is_mapped()) __builtin_prefetch(counter.pointer, /*for writing*/ 1);
}

void PairSyncs::end(ImageState state) {
  std::unique_lock lock(mutex_);
  state_ = state;
  const std::vector<int> watchers = std::move(watchers_);
  lock.unlock();
  for (const int pe : watchers) tell_of_end(pe);
}

void PairSyncs::add_watcher(int pe) {
  std::unique_lock lock(mutex_);
  if (state_ == ImageState::kActive) return watchers_.push_back(pe);
  lock.unlock();
  tell_of_end(pe);
}

void PairSyncs::tell_of_end(int pe) const noexcept {
  for (uint64_t* counters : counters_) {
    shmem_signal_add(&counters[own_pe_], static_cast<uint64_t>(state_) << kStateShift, pe);
  }
}

}  // namespace pgas::caf
