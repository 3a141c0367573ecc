#pragma once

#include <sys/epoll.h>

#include "core/error.hpp"
#include "core/os/file.hpp"

namespace pgas {

// Stands for another descriptor in poll(), and is readable when that one is, while it is switched
// on. So one thread can change what another sleeps on without waking it.
class DescriptorSwitch {
 public:
  explicit DescriptorSwitch(int watched) : watched_(watched) { turn(true); }

  int descriptor() const noexcept { return epoll_.get(); }

  // One that stayed in the set with no events would still cost each packet a callback.
  void turn(bool on) const {
    epoll_event event{EPOLLIN, {}};
    checked(epoll_ctl(descriptor(), on ? EPOLL_CTL_ADD : EPOLL_CTL_DEL, watched_, &event),
            "watch a descriptor");
  }

 private:
  File epoll_ = File::adopt(epoll_create1(EPOLL_CLOEXEC), "watch a descriptor");
  int watched_;
};

}  // namespace pgas
