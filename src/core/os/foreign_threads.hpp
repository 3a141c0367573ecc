#pragma once

#include <optional>
#include <string_view>

#include "core/os/thread.hpp"

namespace pgas {

// Surrounds a call in which another library, such as PMIx or UCX, starts threads. They take no
// signals, and get a stack like ours if the default one would not do. Those libraries give no cause
// when a thread fails to start, so the constructor tries one first.
class ForeignThreadScope {
 public:
  ForeignThreadScope();
  // The trial can miss a limit, as other PEs compete for the last threads. So from now on, a thread
  // that the loaded `library` fails to start is reported with the host's limit too.
  explicit ForeignThreadScope(std::string_view library);
  ForeignThreadScope(const ForeignThreadScope&) = delete;
  ForeignThreadScope& operator=(const ForeignThreadScope&) = delete;
  ~ForeignThreadScope();

 private:
  SignalBlock no_signals_;
  std::optional<size_t> replaced_default_;
};

}  // namespace pgas
