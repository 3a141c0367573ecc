#pragma once

#include "caf/coarray.hpp"
#include "caf/ordering.hpp"

namespace pgas::caf {

// EVENT POST, EVENT WAIT and EVENT_QUERY. Each takes a coarray of events, and an index from 0.
class Events {
  // Both start as zero. Only the owner uses `consumed`, so a wait needs no atomic operation.
  struct Event {
    uint64_t posted;
    uint64_t consumed;
  };

 public:
  static constexpr size_t kBytesPerEvent = sizeof(Event);

  Events(const Heaps& heaps, Ordering& ordering) noexcept : heaps_(heaps), ordering_(ordering) {}

  void post(const Coarray& events, size_t index, int pe);
  void wait(const Coarray& events, size_t index, int until_count);
  static uint64_t count(const Coarray& events, size_t index);

 private:
  static size_t offset_of(const Coarray& events, size_t index);
  static Event& own(const Coarray& events, size_t index);

  const Heaps& heaps_;
  Ordering& ordering_;
};

}  // namespace pgas::caf
