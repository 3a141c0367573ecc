// Before Linux 5.12, a fork makes pinned private pages copy-on-write. The parent's next store then
// parts it from the page that the adapter has, which may be one of the provider's own queues.
#pragma once

#include <functional>
#include <span>

#include "net/verbs/handles.hpp"

namespace pgas::verbs {

// On such a kernel it has libibverbs keep all that the adapter uses from children. It must come
// before the first registration. Where that cannot make a fork safe, a fork gets a warning.
void prepare_for_forks(int pe, bool globals_are_shared);

// For symmetric memory, which a child needs, and which is safe to give it since it is shared.
Registration register_inheritable(std::span<const std::byte> memory,
                                  const std::function<Registration()>& make);

}  // namespace pgas::verbs
