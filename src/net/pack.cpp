#include "net/pack.hpp"

#include <algorithm>

namespace pgas::net {
namespace {

using enum RecordHead::Kind;

// How far the target's prefetches run ahead of its loop: 16 atomics.
constexpr size_t kPrefetchBytes = 256;

// A record in a pack.
class RecordView {
 public:
  explicit RecordView(const std::byte* start) noexcept : start_(start), head_(word(0)) {}

  const RecordHead& head() const noexcept { return head_; }
  const std::byte* after_words(size_t words) const noexcept { return start_ + words * Pack::kWord; }
  uint64_t word(size_t index) const noexcept {
    uint64_t value = 0;
    std::memcpy(&value, after_words(index), sizeof value);
    return value;
  }

  size_t row_blocks() const noexcept { return word(1); }
  size_t row_step() const noexcept { return word(2); }
  size_t row_bytes() const noexcept { return row_blocks() * head_.bytes(); }
  size_t row_extent() const noexcept { return (row_blocks() - 1) * row_step() + head_.bytes(); }

  [[gnu::always_inline]] const std::byte* end() const noexcept {
    switch (head_.kind()) {
      case kPut:
        return after_words(1) + round_up(head_.bytes(), Pack::kWord);
      case kUpdate:
        return after_words(2);
      case kFetch:
      case kGetRow:
        return after_words(3);
      case kPutRow:
        return after_words(3) + round_up(row_bytes(), Pack::kWord);
      case kGet:
      case kForward:
        break;
    }
    return after_words(1);
  }

 private:
  const std::byte* start_;
  RecordHead head_;
};

// Executes one record, and returns where the next result goes. `place` finds the bytes at its head.
[[gnu::always_inline]] inline std::byte* execute(const RecordView& record, auto place,
                                                 std::byte* reply) {
  const RecordHead& head = record.head();
  const size_t bytes = head.bytes();
  // The program may be watching, and go on to read what landed before.
  std::atomic_thread_fence(std::memory_order_release);
  switch (head.kind()) {
    case kPut:
      copy_once(place(bytes), {record.after_words(1), bytes});
      return reply;
    case kGet:
      copy_once(reply, {place(bytes), bytes});
      return reply + bytes;
    case kUpdate: {
      const Atomic atomic = head.atomic(record.word(1), 0);
      atomic.apply_to(place(atomic.bytes), nullptr);
      return reply;
    }
    case kFetch: {
      const Atomic atomic = head.atomic(record.word(1), record.word(2));
      atomic.apply_to(place(atomic.bytes), reply);
      return reply + atomic.bytes;
    }
    case kPutRow:
      copy_strided(place(record.row_extent()), record.after_words(3),
                   {bytes, record.row_blocks(), record.row_step(), bytes});
      return reply;
    case kGetRow:
      copy_strided(reply, place(record.row_extent()),
                   {bytes, record.row_blocks(), bytes, record.row_step()});
      return reply + record.row_bytes();
    case kForward:
      break;
  }
  __builtin_unreachable();
}

}  // namespace

void Pack::clear() noexcept {
  front_ = buffer_.get();
  back_ = front_ + capacity_;
  reply_bytes_ = record_count_ = 0;
  request = nullptr;
  is_routed = false;
}

void Pack::take_over_from(const Pack& smaller) noexcept {
  front_ = std::ranges::copy(smaller.records(), front_).out;
  back_ = std::copy_backward(smaller.back_, smaller.buffer_.get() + smaller.capacity_, back_);
  reply_bytes_ = smaller.reply_bytes_;
  record_count_ = smaller.record_count_;
  request = smaller.request;
  epoch = smaller.epoch;
  due = smaller.due;
  is_routed = smaller.is_routed;
}

void RowRecord::write(Pack& pack) const noexcept {
  const auto [bytes, blocks, dest_step, source_step] = shape;
  if (is_put) {
    const RecordHead head(kPutRow, where, bytes);
    copy_strided(pack.append({head.word(), blocks, dest_step}, blocks * bytes), local,
                 {bytes, blocks, bytes, source_step});
    return;
  }
  pack.append({RecordHead(kGetRow, where, bytes).word(), blocks, source_step});
  pack.expect(local, blocks * bytes);
  pack.note(dest_step);
}

void Pack::apply(const AddressMap& addresses, int sender, std::span<const std::byte> records,
                 std::byte* reply) {
  const std::byte* end = records.data() + records.size();
  const std::byte* ahead = records.data();
  for (const std::byte* next = records.data(); next != end;) {
    // An atomic stalls the pipeline, so the CPU would not find the later cache misses by itself.
    while (ahead != end && ahead - next < ptrdiff_t{kPrefetchBytes}) {
      const RecordView later(ahead);
      ahead = later.end();
      if (later.head().kind() == kForward) {
        const RecordView forwarded(ahead);
        ahead = forwarded.end();
        const auto pe = static_cast<int>(later.head().where().offset);
        __builtin_prefetch(addresses.direct(forwarded.head().where(), pe), 1);
      } else if (later.head().where().segment < Segment::kLocal) {
        __builtin_prefetch(addresses.local(later.head().where()), 1);
      }
    }
    const RecordView first(next);
    const bool is_forwarded = first.head().kind() == kForward;
    const RecordView record = is_forwarded ? RecordView(first.end()) : first;
    const auto place = [&](size_t bytes) __attribute__((always_inline)) {
      const Location where = record.head().where();
      return is_forwarded ? addresses.direct(where, static_cast<int>(first.head().where().offset))
                          : addresses.serve(sender, where, bytes);
    };
    reply = execute(record, place, reply);
    next = record.end();
  }
}

void Pack::land(std::span<const std::byte> reply) const noexcept {
  const std::byte* notes = buffer_.get() + capacity_;
  const auto next_note = [&] { return RecordView(notes -= kWord).word(0); };
  const std::byte* result = reply.data();
  for (const std::byte* next = buffer_.get(); result != reply.data() + reply.size();) {
    const RecordView record(next);
    next = record.end();
    const RecordHead& head = record.head();
    if (head.kind() == kGet || head.kind() == kFetch) {
      const size_t bytes = head.kind() == kGet ? head.bytes() : head.atomic(0, 0).bytes;
      copy_once(reinterpret_cast<std::byte*>(next_note()), {result, bytes});
      result += bytes;
    } else if (head.kind() == kGetRow) {
      auto* dest = reinterpret_cast<std::byte*>(next_note());
      copy_strided(dest, result, {head.bytes(), record.row_blocks(), next_note(), head.bytes()});
      result += record.row_bytes();
    }
  }
}

}  // namespace pgas::net
