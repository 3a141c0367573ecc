#include "caf/events.hpp"

#include "caf/statement.hpp"

namespace pgas::caf {

void Events::post(const Coarray& events, size_t index, int pe) {
  std::byte* event = heaps_.library_address(events.location_on(pe) + offset_of(events, index));
  ordering_.before_event_post(pe);
  shmem_signal_add(&reinterpret_cast<Event*>(event)->posted, 1, pe);
}

void Events::wait(const Coarray& events, size_t index, int until_count) {
  Event& event = own(events, index);
  event.consumed += static_cast<uint64_t>(std::max(until_count, 1));
  Statement::current().awaits("an EVENT POST");
  shmem_signal_wait_until(&event.posted, SHMEM_CMP_GE, event.consumed);
  ordering_.begin_segment();
}

uint64_t Events::count(const Coarray& events, size_t index) {
  Event& event = own(events, index);
  // Programs poll with this, and a test lets the library, and other images on this core, go on.
  shmem_uint64_test(&event.posted, SHMEM_CMP_NE, shmem_signal_fetch(&event.posted));
  return shmem_signal_fetch(&event.posted) - event.consumed;
}

size_t Events::offset_of(const Coarray& events, size_t index) {
  if (index >= events.bytes() / sizeof(Event)) {
    throw Error("a subscript of the event variable is out of bounds");
  }
  return index * sizeof(Event);
}

Events::Event& Events::own(const Coarray& events, size_t index) {
  return *reinterpret_cast<Event*>(events.local() + offset_of(events, index));
}

}  // namespace pgas::caf
