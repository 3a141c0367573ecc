#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <pgas/pgas.hpp>
#include <stdexcept>
#include <string>

namespace pgas::test {

// A temporary directory for all PEs. Its constructor, its destructor and write() are collective.
class ScratchDirectory {
 public:
  ScratchDirectory() {
    std::string name = std::filesystem::temp_directory_path() / "pgas-test-XXXXXX";
    if (my_pe() == 0 && mkdtemp(name.data()) == nullptr) throw std::runtime_error("no " + name);
    path_ = team::world().broadcast(name, 0);
  }
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory() {
    team::world().barrier();
    if (my_pe() == 0) std::filesystem::remove_all(path_);
  }

  const std::filesystem::path& path() const { return path_; }

  std::filesystem::path write(const std::string& name, const std::string& bytes) const {
    if (my_pe() == 0) std::ofstream(path_ / name, std::ios::binary) << bytes;
    team::world().barrier();
    return path_ / name;
  }

 private:
  std::filesystem::path path_;
};

}  // namespace pgas::test
