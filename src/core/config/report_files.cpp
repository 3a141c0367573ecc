#include "core/config/report_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "core/error.hpp"

namespace pgas {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kAnyone = 0666;

std::string writing(const std::string& path) { return fmt::format("write {:?}", path); }

// Some file systems mark every file as executable, and so the extension counts too.
bool is_program(const fs::path& path) {
  return access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path) &&
         path.extension() != ".html" && path.extension() != ".json";
}

void require_writable(const std::string& path) {
  // A user who gives --profile no value passes it the program's name by mistake.
  if (is_program(path)) {
    throw Error("cannot {}: it is a program; give the report a file of its own", writing(path));
  }
  constexpr int kFlags = O_WRONLY | O_CLOEXEC | O_NONBLOCK;
  if (const File made(open(path.c_str(), kFlags | O_CREAT | O_EXCL, kAnyone)); made) {
    unlink(path.c_str());
  } else {
    File::adopt(errno == EEXIST ? open(path.c_str(), kFlags) : -1, writing(path));
  }
}

}  // namespace

void require_writable_reports(const Settings& settings) {
  if (settings.profile) require_writable(*settings.profile);
  if (settings.trace) require_writable(*settings.trace);
  if (settings.profile && settings.trace &&
      fs::weakly_canonical(fs::absolute(*settings.profile)) ==
          fs::weakly_canonical(fs::absolute(*settings.trace))) {
    throw Error("the profile and the trace cannot both be {:?}", *settings.trace);
  }
}

ReportFile::ReportFile(std::string path)
    : path_(std::move(path)),
      file_(File::adopt(open(path_.c_str(), O_WRONLY | O_CLOEXEC | O_CREAT | O_TRUNC, kAnyone),
                        writing(path_))) {}

void ReportFile::write(std::string_view text) const {
  if (!write_all(file_.get(), text)) throw_errno(writing(path_));
}

}  // namespace pgas
