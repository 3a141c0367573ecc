// The functions of libfmt, of which Debian has no static library. Making {fmt} header-only in every
// file would compile them a hundred times. Unoptimized, these calls emit all that they reach.
#define FMT_HEADER_ONLY
#include <fmt/format.h>

namespace pgas {

void emit_fmt() { fmt::print("{}", fmt::format("{}", 0)); }

}  // namespace pgas
