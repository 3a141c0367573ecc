#pragma once

#include <array>
#include <string>
#include <string_view>

namespace pgas::oshrun {

// What becomes of the PEs' output. Stream 0 is standard output, and stream 1 standard error.
struct OutputPolicy {
  // Open MPI's DIRECTORY[:nocopy][,nojobid].
  void set_directory(std::string_view text);
  // Hydra's path, in which %r stands for the PE and %h for its host.
  void set_pattern(size_t stream, std::string_view flag, std::string_view text);

  // Whether the output could go straight to where oshrun's goes.
  bool is_plain() const noexcept { return !tag_lines && !merges_streams && !has_files(); }
  bool has_files() const noexcept;

  // Empty if the stream goes to no file.
  std::string file_of(int pe, int n_pes, size_t stream) const;
  bool is_shown(size_t stream) const noexcept { return patterns[stream].empty() && shows_a_copy; }

  bool tag_lines = false;
  bool merges_streams = false;
  std::string directory;
  bool shows_a_copy = true;
  std::array<std::string, 2> patterns;
};

}  // namespace pgas::oshrun
