#include "am/match_queues.hpp"

#include <algorithm>
#include <utility>

namespace pgas::am {
namespace {

constexpr size_t kShortQueue = 16;

// Each index of unexpected messages costs every arrival some time and memory.
constexpr size_t kMostIndexes = 16;

using Key = PatternShape::Key;

template <class Index>
auto oldest_like(Index& index, const Key& key) {
  const auto found = index.lower_bound({key.rank, key.tag, 0});
  const bool alike =
      found != index.end() && found->first.rank == key.rank && found->first.tag == key.tag;
  return alike ? found : index.end();
}

Key key_of(const Request::Posting& posting) {
  const Pattern& pattern = posting.pattern;
  return PatternShape::of(pattern).key_of(pattern.rank, pattern.tag, posting.serial);
}

Key key_of(const PatternShape& shape, const UnexpectedQueue::Message& message) {
  return shape.key_of(message.receipt.source, message.receipt.tag, message.serial);
}

}  // namespace

void PostedQueue::add(const Receive& receive) {
  if (later_.empty() && oldest_.size() < kShortQueue) return oldest_.push_back(receive);
  const Request::Posting& posting = *receive.request->posting;
  later_[PatternShape::of(posting.pattern)].emplace(key_of(posting), receive);
}

void PostedQueue::remove(const Request::Posting& posting) {
  const auto is_it = [&](const Receive& it) {
    return it.request->posting->serial == posting.serial;
  };
  if (std::erase_if(oldest_, is_it) != 0) return;
  const auto index = later_.find(PatternShape::of(posting.pattern));
  index->second.erase(key_of(posting));
  if (index->second.empty()) later_.erase(index);
}

std::optional<Receive> PostedQueue::take_match(const pgas_receipt& message) {
  const auto early = std::ranges::find_if(
      oldest_, [&](const Receive& it) { return it.request->posting->pattern.matches(message); });
  std::optional<Receive> oldest;
  if (early != oldest_.end()) {
    oldest = *early;
    oldest_.erase(early);
    return oldest;
  }
  for (auto& [shape, index] : later_) {
    const auto found = oldest_like(index, shape.key_of(message.source, message.tag, 0));
    if (found == index.end()) continue;
    if (!oldest || found->first.serial < oldest->request->posting->serial) oldest = found->second;
  }
  if (oldest) remove(*oldest->request->posting);
  return oldest;
}

std::vector<Receive> PostedQueue::take_all() {
  std::vector<Receive> all = std::exchange(oldest_, {});
  for (const auto& [shape, index] : std::exchange(later_, {})) {
    for (const auto& [key, receive] : index) all.push_back(receive);
  }
  return all;
}

const UnexpectedQueue::Message& UnexpectedQueue::add(Message message) {
  message.serial = ++added_;
  const auto position = messages_.insert(messages_.end(), std::move(message));
  for (auto& [shape, index] : indexes_) index.emplace(key_of(shape, *position), position);
  return *position;
}

void UnexpectedQueue::remove(Position message) {
  for (auto& [shape, index] : indexes_) index.erase(key_of(shape, *message));
  messages_.erase(message);
  if (messages_.empty()) indexes_.clear();
}

std::optional<UnexpectedQueue::Position> UnexpectedQueue::find(const Pattern& pattern) {
  auto next = messages_.cbegin();
  for (size_t looks = 0; next != messages_.end() && looks < kShortQueue; ++next, ++looks) {
    if (pattern.matches(next->receipt)) return next;
  }
  if (next == messages_.end()) return std::nullopt;

  const PatternShape shape = PatternShape::of(pattern);
  if (!indexes_.contains(shape)) {
    if (indexes_.size() == kMostIndexes) indexes_.erase(indexes_.begin());
    auto& index = indexes_[shape];
    for (auto it = messages_.cbegin(); it != messages_.end(); ++it) {
      index.emplace(key_of(shape, *it), it);
    }
  }
  auto& index = indexes_.at(shape);
  const auto found = oldest_like(index, shape.key_of(pattern.rank, pattern.tag, 0));
  return found != index.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace pgas::am
