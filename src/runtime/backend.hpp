#pragma once

#include <memory>

#include "core/adapter.hpp"
#include "core/settings.hpp"

namespace pgas {

// Loads the network backend and opens its device. Null if the job neither needs one nor asks for
// one.
std::unique_ptr<Adapter> open_adapter(const Settings& settings, int pe, int n_pes);

}  // namespace pgas
