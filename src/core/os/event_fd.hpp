#pragma once

#include <sys/eventfd.h>

#include "core/os/file.hpp"

namespace pgas {

// Wakes a thread that sleeps in poll(). The descriptor is readable from signal() to clear().
class EventFd {
 public:
  int descriptor() const noexcept { return event_.get(); }
  void signal() const noexcept { eventfd_write(descriptor(), 1); }
  void clear() const noexcept {
    eventfd_t signals = 0;
    eventfd_read(descriptor(), &signals);
  }

 private:
  File event_ = File::adopt(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "create an event");
};

}  // namespace pgas
