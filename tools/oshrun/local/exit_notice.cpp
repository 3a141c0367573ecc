#include "oshrun/local/exit_notice.hpp"

#include <fmt/core.h>

namespace pgas::oshrun {

std::optional<int> ExitNotice::look() {
  constexpr std::chrono::seconds kLongWait{4};
  const auto now = std::chrono::steady_clock::now();
  const auto has_exited = [&](int index) {
    return control_.slot(index).exit == ControlBlock::Exit::kExited;
  };
  if (given_ || now < due_) return std::nullopt;
  if (exited_ && has_exited(*exited_)) {
    given_ = true;
    return exited_;
  }
  exited_.reset();
  for (int index = 0; index < control_.n_pes() && !exited_; ++index) {
    if (has_exited(index)) exited_ = index;
  }
  if (exited_) due_ = now + kLongWait;
  return std::nullopt;
}

std::string ExitNotice::text_for(int pe) {
  return fmt::format(
      "oshrun: PE {} has exited without calling shmem_finalize; waiting for the PEs that still "
      "run\n",
      pe);
}

}  // namespace pgas::oshrun
