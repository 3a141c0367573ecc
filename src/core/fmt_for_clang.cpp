// Clang and GCC give this function of {fmt} 9 different symbols, so Clang does not find it in a
// libfmt that GCC has built.
#include <fmt/format.h>

#if defined(__clang__) && FMT_VERSION < 100000
template void fmt::detail::vformat_to(buffer<char>&, string_view, format_args, locale_ref);
#endif
