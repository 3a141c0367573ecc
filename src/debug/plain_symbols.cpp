#include "debug/plain_symbols.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <climits>
#include <cstdio>
#include <memory>

#include "core/destroyer.hpp"
#include "core/os/file.hpp"
#include "core/os/loaded_objects.hpp"

namespace pgas::debug {
namespace {

// /proc/self/exe goes when the main thread ends.
File open_file_of(const LoadedObject& object) {
  const std::string path(object.path.empty() ? "/proc/thread-self/exe" : object.path);
  return File(open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

// Empty if the file does not hold that many.
template <class T>
std::vector<T> read_table(const File& file, size_t offset, size_t count) {
  if (!file || count > file.size() / sizeof(T)) return {};
  std::vector<T> table(count);
  const ssize_t bytes =
      pread(file.get(), table.data(), count * sizeof(T), static_cast<off_t>(offset));
  if (static_cast<size_t>(bytes) != count * sizeof(T)) return {};
  return table;
}

template <class T>
std::vector<T> read_section(const File& file, const Elf64_Shdr& section) {
  return read_table<T>(file, section.sh_offset, section.sh_size / sizeof(T));
}

// The text is "FILE:NUMBER", perhaps with a remark after it. An unknown number is 0 or "?".
Symbols::Line parse_line(std::string_view text) {
  const size_t colon = text.rfind(':');
  Symbols::Line line{std::string(text.substr(0, colon)), 0};
  text.remove_prefix(colon + 1);
  std::from_chars(text.data(), text.data() + text.size(), line.number);
  return line;
}

}  // namespace

std::vector<Symbols::Line> PlainSymbols::lines_of(uintptr_t instruction) {
  const auto object = LoadedObject::containing(instruction);
  if (!object) return {};
  // Naming the file by its descriptor keeps its path away from the shell.
  const File file = open_file_of(*object);
  const std::string command = fmt::format("addr2line -i -e /proc/{}/fd/{} {:#x} 2>/dev/null",
                                          gettid(), file.get(), instruction - object->base);
  const std::unique_ptr<FILE, Destroyer<pclose>> answer(popen(command.c_str(), "re"));
  std::vector<Line> lines;
  std::array<char, PATH_MAX> text{};
  while (answer && std::fgets(text.data(), text.size(), answer.get()) != nullptr) {
    if (Line line = parse_line(text.data()); line.number != 0) lines.push_back(std::move(line));
  }
  return lines;
}

std::vector<Symbols::Variable> PlainSymbols::variables_beside(uintptr_t address) {
  const auto object = LoadedObject::containing(address);
  if (!object) return {};
  const File file = open_file_of(*object);
  const auto header = read_table<Elf64_Ehdr>(file, 0, 1);
  if (header.empty()) return {};
  const auto sections = read_table<Elf64_Shdr>(file, header[0].e_shoff, header[0].e_shnum);

  std::vector<Variable> variables;
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != SHT_SYMTAB || section.sh_link >= sections.size()) continue;
    auto names = read_section<char>(file, sections[section.sh_link]);
    names.push_back('\0');
    for (const Elf64_Sym& symbol : read_section<Elf64_Sym>(file, section)) {
      if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_size == 0) continue;
      if (symbol.st_name >= names.size()) continue;
      variables.push_back({&names[symbol.st_name], object->base + symbol.st_value, symbol.st_size});
    }
  }
  return variables;
}

}  // namespace pgas::debug
