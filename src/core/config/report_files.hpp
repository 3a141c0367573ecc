// The files that PGAS_PROFILE and PGAS_TRACE name.
#pragma once

#include <string>
#include <string_view>

#include "core/config/settings.hpp"
#include "core/os/file.hpp"

namespace pgas {

// Throws unless each report could be written. Changes no file, and leaves no new file behind.
void require_writable_reports(const Settings& settings);

class ReportFile {
 public:
  explicit ReportFile(std::string path);

  void write(std::string_view text) const;

 private:
  std::string path_;
  File file_;
};

}  // namespace pgas
