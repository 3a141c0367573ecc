// Every kind of call that waits for other PEs' programs.
#pragma once

#include <functional>

namespace pgas::test {

// PE 0 stays in `wait` until the last PE calls `release`. PEs in between call `accompany`.
struct WaitingCall {
  using Step = std::function<void()>;

  const char* name;
  Step wait;
  Step release;
  Step accompany = [] {};
  Step prepare = [] {};  // For the last PE, before PE 0 waits.
};

// Collective. It prepares each call, and the body must play all three parts of it.
void for_each_waiting_call(const std::function<void(const WaitingCall&)>& body);

}  // namespace pgas::test
