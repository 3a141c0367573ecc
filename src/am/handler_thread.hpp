#pragma once

#include <sched.h>

#include <functional>
#include <string_view>

#include "am/messenger.hpp"
#include "core/os/thread.hpp"

namespace pgas::am {

// Runs the handlers of PGAS_CHANNEL_THREAD channels while the program computes.
class HandlerThread {
 public:
  // The thread may run on any of `cpus`. `fail` ends the job.
  HandlerThread(Messenger& messenger, const Waiter& waiter, const cpu_set_t& cpus,
                std::function<void(std::string_view cause)> fail);

 private:
  Thread thread_;
};

}  // namespace pgas::am
