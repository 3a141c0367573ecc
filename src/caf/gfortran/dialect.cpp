#include "caf/gfortran/dialect.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <string>
#include <vector>

#include "caf/error.hpp"
#include "caf/statement.hpp"

namespace pgas::caf::gfortran {
namespace {

// The section in which each compiler that had a part in a file has left its version. It is empty
// if the file has none, or cannot be read.
std::string comments_of(const char* path) {
  std::ifstream file(path, std::ios::binary);
  const auto read = [&](size_t offset, void* into, size_t bytes) {
    file.seekg(static_cast<std::streamoff>(offset));
    return !file.read(static_cast<char*>(into), static_cast<std::streamsize>(bytes)).fail();
  };
  const auto contents = [&](const ElfW(Shdr) & section) {
    std::string text(section.sh_size, '\0');
    return read(section.sh_offset, text.data(), text.size()) ? text : "";
  };
  ElfW(Ehdr) header{};
  if (!read(0, &header, sizeof header) || header.e_shstrndx >= header.e_shnum) return "";
  std::vector<ElfW(Shdr)> sections(header.e_shnum);
  if (!read(header.e_shoff, sections.data(), sections.size() * sizeof sections[0])) return "";
  const std::string names = contents(sections[header.e_shstrndx]);
  for (const auto& section : sections) {
    if (section.sh_name < names.size() && &names[section.sh_name] == std::string_view(".comment")) {
      return contents(section);
    }
  }
  return "";
}

// A comment of GCC's reads "GCC: (Debian 12.2.0-14) 12.2.0".
std::vector<int> gcc_versions_in(std::string_view comments) {
  std::vector<int> versions;
  for (size_t at = comments.find("GCC: ("); at != comments.npos;
       at = comments.find("GCC: (", at + 1)) {
    const std::string_view comment = comments.substr(at, comments.find('\0', at) - at);
    const std::string_view number = comment.substr(comment.find(") ") + 2);
    std::from_chars(number.begin(), number.end(), versions.emplace_back());
  }
  return versions;
}

[[noreturn]] void reject(std::string_view compiler) noexcept {
  const int first = kDialect.first_version;
  const int last = kDialect.last_version;
  fail(fmt::format("the program was compiled by {}, but is linked with the coarray library for "
                   "gfortran {}{}; compile and link it with the same oshfort",
                   compiler, first, last == first ? "" : fmt::format(" to {}", last))
           .c_str());
}

}  // namespace

// Parts in C may be from any GCC, so one matching version is enough.
void check_compiler_of(const void* code) {
  Dl_info symbol;
  link_map* object = nullptr;
  if (dladdr1(code, &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0) return;
  const std::vector<int> versions =
      gcc_versions_in(comments_of(*object->l_name != '\0' ? object->l_name : "/proc/self/exe"));
  const auto matches = [](int version) {
    return version >= kDialect.first_version && version <= kDialect.last_version;
  };
  if (versions.empty() || std::ranges::any_of(versions, matches)) return;
  reject(fmt::format("gfortran {}", std::ranges::max(versions)));
}

void reject_other_dialect() noexcept { reject("another version of gfortran"); }

}  // namespace pgas::caf::gfortran
