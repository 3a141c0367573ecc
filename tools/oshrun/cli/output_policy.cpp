#include "oshrun/cli/output_policy.hpp"

#include <optional>

#include "core/config/values.hpp"
#include "core/error.hpp"
#include "oshrun/cli/hosts.hpp"

namespace pgas::oshrun {
namespace {

// Returns nothing if the pattern has a field that we do not know.
std::optional<std::string> expand(std::string_view pattern, int pe) {
  std::string path;
  for (size_t mark = 0; (mark = pattern.find('%')) != std::string_view::npos;) {
    path += pattern.substr(0, mark);
    const std::string_view field = pattern.substr(mark, 2);
    if (field == "%r") {
      path += std::to_string(pe);
    } else if (field == "%h") {
      path += this_host();
    } else if (field == "%%") {
      path += '%';
    } else {
      return std::nullopt;
    }
    pattern.remove_prefix(mark + 2);
  }
  return path + std::string(pattern);
}

}  // namespace

void OutputPolicy::set_directory(std::string_view text) {
  std::string_view path = text;
  bool has_job_number = true;
  shows_a_copy = true;
  for (size_t mark = 0; (mark = path.find_last_of(":,")) != std::string_view::npos;) {
    const std::string qualifier = lowercase(path.substr(mark + 1));
    if (qualifier != "nocopy" && qualifier != "nojobid") break;
    (qualifier == "nocopy" ? shows_a_copy : has_job_number) = false;
    path = path.substr(0, mark);
  }
  if (path.empty()) throw Error("--output-filename {:?} is not valid; it takes a directory", text);
  directory = std::string(path) + (has_job_number ? "/1" : "");
}

// PEs on different hosts could not share a file safely.
void OutputPolicy::set_pattern(size_t stream, std::string_view flag, std::string_view text) {
  if (!expand(text, 0) || expand(text, 0) == expand(text, 1)) {
    throw Error(
        "{} {:?} is not valid; it takes a path with %r for the PE, and perhaps %h for its host",
        flag, text);
  }
  patterns[stream] = text;
}

bool OutputPolicy::has_files() const noexcept {
  return !directory.empty() || !patterns[0].empty() || !patterns[1].empty();
}

std::string OutputPolicy::file_of(int pe, int n_pes, size_t stream) const {
  if (!patterns[stream].empty()) return expand(patterns[stream], pe).value();
  if (directory.empty()) return "";
  return fmt::format("{}/rank.{:0{}}/{}", directory, pe, std::to_string(n_pes).size(),
                     stream == 0 ? "stdout" : "stderr");
}

}  // namespace pgas::oshrun
