#pragma once

#include <optional>
#include <string_view>

#include "core/os/thread.hpp"

namespace pgas {

// Surrounds a call in which another library, such as PMIx or UCX, starts threads. Those threads
// take no signals, and get our stack size if the default is unusable. The libraries give no cause
// when a thread fails to start, so the constructor starts a trial thread first.
class ForeignThreadScope {
 public:
  ForeignThreadScope();
  // The trial thread can miss a limit, as other PEs compete for the last threads. So from now on a
  // failed pthread_create in the loaded `library` also reports the host's limit.
  explicit ForeignThreadScope(std::string_view library);
  ForeignThreadScope(const ForeignThreadScope&) = delete;
  ForeignThreadScope& operator=(const ForeignThreadScope&) = delete;
  ~ForeignThreadScope();

 private:
  SignalBlock no_signals_;
  std::optional<size_t> replaced_default_;
};

}  // namespace pgas
