#pragma once

namespace pgas {

// "pgas 1.2.3 (OpenSHMEM 1.6)"
const char* version_line() noexcept;

}  // namespace pgas
