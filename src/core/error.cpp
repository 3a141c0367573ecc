#include "core/error.hpp"

#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/file.hpp"

namespace pgas {

std::string describe_errno(int number) { return std::generic_category().message(number); }

void throw_errno(std::string_view action) {
  throw Error("cannot {}: {}", action, describe_errno(errno));
}

void report(int pe, std::string_view text) {
  write_all(STDERR_FILENO, fmt::format("pgas: PE {}: {}\n", pe, text));
}

}  // namespace pgas
