// How a large step of a collective crosses the network. Its receiver names a place for the data as
// soon as it has begun the step: the result's own, or a staging buffer if the data is to be
// combined. The sender puts it there, and a counter at the receiver says how much has landed.
#pragma once

#include <atomic>
#include <memory>

#include "rma/router.hpp"

namespace pgas::coll {

// A PE's few places for pushed data. Any thread may use it.
class Staging {
 public:
  static constexpr size_t kBufferBytes = 2 * kMiB;
  static constexpr size_t kPlaces = 4;
  static constexpr size_t kPlaceBytes = 4 * kKiB + kBufferBytes;
  static constexpr size_t kSharedBytes = kPlaces * kPlaceBytes;

  // A counter of bytes, and a buffer.
  struct Place {
    Location counter;
    std::atomic<uint64_t> turns = 0;  // Odd while it is taken.

    Location buffer() const noexcept { return counter + (kPlaceBytes - kBufferBytes); }
  };
  struct Release {
    void operator()(Place* place) const noexcept { ++place->turns; }
  };
  using Lease = std::unique_ptr<Place, Release>;

  // `memory` has kSharedBytes of the library segment.
  explicit Staging(Location memory) noexcept {
    for (size_t index = 0; Place & place : places_) place.counter = memory + index++ * kPlaceBytes;
  }

  // Null if none is free. Half of them are only for steps whose sender has come, and which are
  // therefore sure to end. Otherwise steps whose senders come last could hold them all.
  Lease take(bool sender_has_come) noexcept {
    for (Place& place : std::span(places_).first(sender_has_come ? kPlaces : kPlaces / 2)) {
      if (place.turns.fetch_or(1) % 2 == 0) return Lease(&place);
    }
    return nullptr;
  }

  // It grows whenever a place is taken or given back.
  uint64_t moves() const noexcept {
    uint64_t all = 0;
    for (const Place& place : places_) all += place.turns;
    return all;
  }

 private:
  std::array<Place, kPlaces> places_;
};

// From the receiver to the sender. It has no padding, which would carry stale bytes to another
// host.
struct ReadyToReceive {
  uint64_t segment;
  uint64_t offset;
  uint64_t counter_offset;
  uint64_t bytes;

  Location dest() const noexcept { return {static_cast<Segment>(segment), offset}; }
  Location counter() const noexcept { return {Segment::kLibrary, counter_offset}; }
};

class PushSender {
 public:
  // The caller then has `ready` received, with `heard`.
  void begin(int pe, std::span<const std::byte> data) noexcept {
    pe_ = pe;
    data_ = data;
    started_ = 0;
    std::construct_at(&heard, 1);
  }

  // Once it has heard. It never waits.
  void advance(Router& router) {
    for (size_t bytes = 1; bytes != 0 && started_ < data_.size(); started_ += bytes) {
      bytes = router.try_put_counted(pe_, ready.dest() + started_, data_.subspan(started_),
                                     ready.counter(), puts_);
    }
  }

  // Whether the data's buffer is free again.
  bool is_over() const noexcept { return started_ == data_.size() && puts_.done(); }

  ReadyToReceive ready{};
  Request heard{0};

 private:
  int pe_ = 0;
  std::span<const std::byte> data_;
  size_t started_ = 0;
  Request puts_{0};
};

class PushReceiver {
 public:
  // The data goes to `dest`, or with none to a staging buffer.
  void begin(std::optional<Location> dest, size_t bytes) noexcept {
    dest_ = dest;
    bytes_ = bytes;
  }

  bool has_place() const noexcept { return place_ != nullptr; }

  // Null if there is no place yet. Otherwise the caller sends the result.
  const ReadyToReceive* find_place(Staging& staging, const AddressMap& addresses,
                                   bool sender_has_come) {
    place_ = staging.take(sender_has_come);
    if (place_ == nullptr) return nullptr;
    landed_ = reinterpret_cast<uint32_t*>(addresses.local(place_->counter));
    apply(AtomicOp::kSet, landed_, 0U);
    const Location dest = dest_.value_or(place_->buffer());
    ready_ = {static_cast<uint64_t>(dest.segment), dest.offset, place_->counter.offset, bytes_};
    data_ = addresses.local(dest);
    return &ready_;
  }

  // What has landed so far, in whole elements: every element size divides a cache line.
  std::span<std::byte> arrived() const noexcept {
    const size_t landed = load_acquire(landed_);
    return {data_, landed == bytes_ ? landed : round_down(landed, kCacheLine)};
  }

  void end() noexcept { place_.reset(); }

 private:
  std::optional<Location> dest_;
  size_t bytes_ = 0;
  Staging::Lease place_;
  ReadyToReceive ready_{};
  uint32_t* landed_ = nullptr;
  std::byte* data_ = nullptr;
};

}  // namespace pgas::coll
