#pragma once

#include <sched.h>

#include <functional>
#include <string_view>

#include "am/messenger.hpp"
#include "core/os/thread.hpp"

namespace pgas::am {

// A thread that sends batches, and records that wait for credit, if the program makes no call that
// would. It sleeps while there are none.
class Flusher {
 public:
  // The thread may run on any of `cpus`. `fail` ends the job.
  Flusher(Messenger& messenger, const cpu_set_t& cpus,
          std::function<void(std::string_view cause)> fail);

 private:
  Thread thread_;
};

}  // namespace pgas::am
