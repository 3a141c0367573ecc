#pragma once

#include <string_view>

namespace pgas {

// From now on, a thread that a loaded `library` fails to start is reported with the host's limit.
// The trial of ForeignThreadScope can miss that, as other PEs compete for the last threads.
void explain_thread_failures_of(std::string_view library);

}  // namespace pgas
