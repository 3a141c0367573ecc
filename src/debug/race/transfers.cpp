#include "debug/race/transfers.hpp"

#include <climits>

namespace pgas::debug::race {
namespace {

using enum Access::Kind;
using enum Access::Role;

// How many stores after a fence are examined for one that sets a neighbour's flag.
constexpr int kStoresBehindAFence = 8;

// Calls visit(remote offset, local offset, bytes).
template <class Visit>
void for_each_block(const Transfer& transfer, Visit visit) {
  const auto of_section = [&](const Section& section) {
    section.for_each_block([&](size_t dest, size_t source) {
      const bool gets = transfer.kind == Transfer::Kind::kGet;
      visit(gets ? source : dest, gets ? dest : source, section.block_bytes());
    });
  };
  if (transfer.section != nullptr) return of_section(*transfer.section);
  if (transfer.strides) return of_section(*transfer.strides);
  if (transfer.indices.empty()) return visit(0, 0, transfer.bytes);
  const size_t bytes = transfer.bytes / transfer.indices.size();
  for (size_t place = 0; const size_t index : transfer.indices)
    visit(index * bytes, place++ * bytes, bytes);
}

Access::Kind kind_at_the_target(const Transfer& transfer) noexcept {
  if (transfer.kind == Transfer::Kind::kGet) return kRead;
  if (transfer.kind == Transfer::Kind::kPut)
    return is_one_word(transfer.remote.offset, transfer.bytes) ? kWordWrite : kWrite;
  return transfer.operation && transfer.operation->op == AtomicOp::kFetch ? kAtomicRead
                                                                          : kAtomicWrite;
}

bool fetches(const Transfer& transfer) noexcept {
  return transfer.operation && transfer.local != nullptr;
}

bool outlasts_its_call(const Transfer& transfer) noexcept {
  if (!transfer.is_standard())
    return transfer.request != nullptr || transfer.kind != Transfer::Kind::kGet;
  return transfer.kind == Transfer::Kind::kPut || transfer.settle == LocalCompletion::kAtQuiet;
}

}  // namespace

Lane Transfers::lane_of(shmem_ctx_t context) {
  if (context == SHMEM_CTX_DEFAULT) return kDefaultLane;
  const auto next = static_cast<Lane>(kFirstContextLane + lanes_.size() % kContextLanes);
  return lanes_.try_emplace(context, next).first->second;
}

void Transfers::log(Turn& turn, const Transfer& transfer, Lane request) {
  const auto [site, atomic_type] = turn.sites().of_this_call();
  const Access common{.kind = kind_at_the_target(transfer),
                      .role = kTarget,
                      .lane = transfer.is_standard() ? lane_of(transfer.context) : kDefaultLane,
                      .request = request,
                      .is_open = outlasts_its_call(transfer),
                      .has_signal = transfer.signal.has_value(),
                      .peer = transfer.pe,
                      .site = site};
  const auto as_atomic = [&, type = atomic_type](Access access, Access::Kind kind) {
    access.kind = kind;
    access.atomic_type = type;
    access.domain =
        transfer.is_in_the_shared_domain ? Access::Domain::kShared : Access::Domain::kWorld;
    return access;
  };

  // The local side goes first, so that a flag makes it known.
  if (transfer.local != nullptr && transfer.bytes != 0) {
    const bool fills = transfer.fills_local();
    Access local = common;
    local.kind = fills ? kWrite : kRead;
    local.role = fills ? kResult : kSource;
    local.is_open = request != kNoLane || transfer.settle == LocalCompletion::kAtQuiet;
    for_each_block(transfer, [&](size_t, size_t offset, size_t bytes) {
      turn.touch(interval_of(static_cast<std::byte*>(transfer.local) + offset, bytes), local);
    });
  }

  const Access remote = turn.stamp(common.is_atomic() ? as_atomic(common, common.kind) : common);
  if (transfer.signal) {
    turn.log({transfer.pe, transfer.signal->word, sizeof(uint64_t)},
             as_atomic(remote, kAtomicWrite));
  }
  if (transfer.bytes != 0) {
    for_each_block(transfer, [&](size_t offset, size_t, size_t bytes) {
      turn.log({transfer.pe, transfer.remote + offset, bytes}, remote);
    });
  }
  if (transfer.signal) turn.timeline().tick();

  if (!fetches(transfer)) return;
  const Fetch fetch{{transfer.pe, transfer.remote, transfer.bytes}, remote};
  if (remote.is_open) {
    fetches_.insert_or_assign(
        {remote.lane, transfer.pe, transfer.remote.segment, transfer.remote.offset}, fetch);
  } else {
    turn.thread().open_call().fetched.push_back(fetch);
  }
}

void Transfers::observe_fetched(Turn& turn, std::span<const Fetch> fetches) {
  constexpr size_t kQueriesAtOnce = 256;
  std::vector<Range> words;
  for (const Fetch& fetch : fetches) {
    if (!fetch.access.is_open) {
      const auto before = turn.timeline().snapshot();
      turn.timeline().learn([&](Clock& clock) {
        return learn_deliveries(fetch.access, before->clock, fetch.word.pe, clock);
      });
    }
    words.push_back(fetch.word);
    if (words.size() < kQueriesAtOnce && &fetch != &fetches.back()) continue;
    turn.observe(words);
    words.clear();
  }
}

void Transfers::fence(Turn& turn, shmem_ctx_t context) {
  if (context == SHMEM_CTX_INVALID) return;
  turn.timelines().establish(turn.timeline(), Key::Fact::kFenced, lane_of(context));
  turn.thread().stores_behind_a_fence = kStoresBehindAFence;
}

void Transfers::quiet(Turn& turn, const Scope& scope) {
  if (scope.context == SHMEM_CTX_INVALID) return;
  const int target = scope.pe.value_or(Key::kAllPes);
  complete(turn, lane_of(scope.context.value_or(SHMEM_CTX_DEFAULT)), target);
  if (!scope.context) {
    for (size_t context = 0; context < std::min<size_t>(lanes_.size(), kContextLanes); ++context)
      complete(turn, static_cast<Lane>(kFirstContextLane + context), target);
    complete_requests(turn);
  }
  turn.thread().stores_behind_a_fence = kStoresBehindAFence;
}

void Transfers::complete_requests(Turn& turn) {
  for (Lane lane = kFirstRequestLane; lane < kFirstContextLane; ++lane) turn.complete(lane);
}

// Another thread's atomic may be too late for this quiet, and so stays for a later one.
void Transfers::complete(Turn& turn, Lane lane, int target) {
  turn.complete(lane, target);
  const bool to_all = target == Key::kAllPes;
  auto each = fetches_.lower_bound({lane, target, Segment{}, 0});
  const auto end = fetches_.lower_bound({lane, to_all ? INT_MAX : target + 1, Segment{}, 0});
  while (each != end) {
    turn.thread().open_call().fetched.push_back(each->second);
    const bool is_over = is_complete(each->second.access, turn.timeline().clock(), &Times::sure);
    each = is_over ? fetches_.erase(each) : std::next(each);
  }
}

void Transfers::use(Turn& turn, const LocalBuffer& buffer, Lane request) {
  if (buffer.bytes == 0) return;
  const Access access{.kind = buffer.is_written ? kWrite : kRead,
                      .role = buffer.is_written ? kResult : kSource,
                      .request = request,
                      .is_open = request != kNoLane,
                      .site = turn.sites().of_this_call().id};
  for (size_t block = 0; block < buffer.blocks; ++block) {
    turn.touch(interval_of(static_cast<const std::byte*>(buffer.start) + block * buffer.step,
                           buffer.bytes),
               access);
  }
}

void Transfers::watch(Turn& turn, Interval word) {
  turn.watch(word, {.kind = kWatch, .role = kSource, .site = turn.sites().of_this_call().id});
}

// A lock is a flag that its holder sets, and that the next one observes.
void Transfers::unlock(Turn& turn, const Range& lock) {
  turn.log(lock, turn.stamp({.kind = kAtomicWrite,
                             .role = kTarget,
                             .lane = kDefaultLane,
                             .peer = lock.pe,
                             .site = turn.sites().of_this_call().id}));
}

}  // namespace pgas::debug::race
