#include "core/version.hpp"

namespace pgas {

const char* version_line() noexcept { return "pgas " PGAS_VERSION " (OpenSHMEM 1.6)"; }

}  // namespace pgas
