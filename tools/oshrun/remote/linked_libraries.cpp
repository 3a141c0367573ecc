#include "oshrun/remote/linked_libraries.hpp"

#include <link.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "core/os/mpi.hpp"

namespace pgas::oshrun {
namespace {

namespace fs = std::filesystem;

// A read past the end gives zeros, which end every table.
template <class T>
T read_at(std::ifstream& file, size_t offset) {
  T value{};
  if (!file.seekg(static_cast<std::streamoff>(offset))
           .read(reinterpret_cast<char*>(&value), sizeof value)) {
    return {};
  }
  return value;
}

std::vector<std::string> libraries_linked_by(const fs::path& path) {
  if (std::error_code error; !fs::is_regular_file(path, error)) return {};
  std::ifstream file(path, std::ios::binary);
  const auto header = read_at<ElfW(Ehdr)>(file, 0);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return {};

  std::vector<ElfW(Phdr)> loaded;
  std::vector<size_t> needed;  // Offsets in the table of strings.
  size_t strings = 0;          // The address of the table of strings.
  for (size_t index = 0; index < header.e_phnum; ++index) {
    const auto segment = read_at<ElfW(Phdr)>(file, header.e_phoff + index * sizeof(ElfW(Phdr)));
    if (segment.p_type == PT_LOAD) loaded.push_back(segment);
    for (size_t at = segment.p_offset; segment.p_type == PT_DYNAMIC; at += sizeof(ElfW(Dyn))) {
      const auto entry = read_at<ElfW(Dyn)>(file, at);
      if (entry.d_tag == DT_NULL) break;
      if (entry.d_tag == DT_NEEDED) needed.push_back(entry.d_un.d_val);
      if (entry.d_tag == DT_STRTAB) strings = entry.d_un.d_ptr;
    }
  }

  std::vector<std::string> names;
  for (const auto& segment : loaded) {
    if (strings - segment.p_vaddr >= segment.p_filesz) continue;
    for (const size_t offset : needed) {
      file.seekg(
          static_cast<std::streamoff>(segment.p_offset + strings - segment.p_vaddr + offset));
      std::getline(file, names.emplace_back(), '\0');
    }
  }
  return names;
}

}  // namespace

LinkedMpi mpi_linked_by(const std::vector<Program>& programs) {
  for (const Program& program : programs) {
    const auto libraries =
        libraries_linked_by(path_of_program(program.command[0], program.directory));
    if (std::ranges::any_of(libraries, mpi::is_mpich_library)) return LinkedMpi::kMpich;
    if (std::ranges::any_of(libraries, mpi::is_library)) return LinkedMpi::kOpenMpi;
  }
  return LinkedMpi::kNone;
}

}  // namespace pgas::oshrun
