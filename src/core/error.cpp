#include "core/error.hpp"

#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/config/values.hpp"
#include "core/os/file.hpp"
#include "core/os/limits.hpp"

namespace pgas {

std::string describe_errno(int number) {
  std::string text = std::generic_category().message(number);
  if (number != EMFILE) return text;
  return fmt::format("{} (`ulimit -n` is {}; raise it)", text, resource_limit(RLIMIT_NOFILE));
}

void throw_errno(std::string_view action) {
  throw Error("cannot {}: {}", action, describe_errno(errno));
}

int presumed_pe() noexcept {
  for (const char* variable : {"OSHRUN_PE", "PMIX_RANK", "PMI_RANK", "PMI_ID"}) {
    if (const std::optional<int> number = number_in(variable)) return *number;
  }
  return 0;
}

void report(int pe, std::string_view text) {
  write_all(STDERR_FILENO,
            fmt::format("pgas: {} {}: {}\n", pe_names.one, pe + pe_names.first, text));
}

}  // namespace pgas
