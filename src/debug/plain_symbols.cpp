#include "debug/plain_symbols.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <charconv>
#include <cstdio>
#include <memory>

#include "core/destroyer.hpp"
#include "core/os/file.hpp"
#include "core/os/loaded_objects.hpp"
#include "core/os/mapping.hpp"

namespace pgas::debug {
namespace {

// /proc/self/exe goes when the main thread ends.
File open_file_of(const LoadedObject& object) {
  const std::string path(object.path.empty() ? "/proc/thread-self/exe" : object.path);
  return File(open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

// Mapped, as freeing a large buffer would change how the program's malloc treats its own.
Mapping contents_of(const File& file) {
  Mapping contents = Mapping::anonymous(file.size());
  map_over(contents.bytes(), file, 0, Sharing::kCopyOnWrite);
  return contents;
}

// Empty if the file does not hold all of it.
template <class T>
std::span<const T> table_in(const Mapping& file, size_t offset, size_t bytes) {
  if (offset > file.size() || bytes > file.size() - offset) return {};
  return {reinterpret_cast<const T*>(file.data() + offset), bytes / sizeof(T)};
}

// The text is "FILE:NUMBER", perhaps with a remark after it. An unknown number is 0 or "?".
Symbols::Line parse_line(std::string_view text) {
  const size_t colon = text.rfind(':');
  Symbols::Line line{std::string(text.substr(0, colon)), 0};
  text.remove_prefix(colon + 1);
  std::from_chars(text.data(), text.data() + text.size(), line.number);
  return line;
}

std::optional<std::string> read_line(FILE* stream) {
  std::string line;
  for (int letter = 0; (letter = std::fgetc(stream)) != '\n'; line += static_cast<char>(letter)) {
    if (letter == EOF) return std::nullopt;
  }
  return line;
}

// Includes the lines whose number is unknown.
std::vector<Symbols::Line> ask_addr2line(uintptr_t instruction) {
  const auto object = LoadedObject::containing(instruction);
  if (!object) return {};
  // Naming the file by its descriptor keeps its path away from the shell.
  const File file = open_file_of(*object);
  const std::string command = fmt::format("addr2line -Cfi -e /proc/{}/fd/{} {:#x} 2>/dev/null",
                                          gettid(), file.get(), instruction - object->base);
  const std::unique_ptr<FILE, Destroyer<pclose>> answer(popen(command.c_str(), "re"));
  std::vector<Symbols::Line> lines;
  while (answer) {
    const auto function = read_line(answer.get());
    const auto place = read_line(answer.get());
    if (!function || !place) break;
    lines.emplace_back(parse_line(*place)).function = function == "??" ? "" : *function;
  }
  return lines;
}

}  // namespace

std::vector<Symbols::Line> PlainSymbols::lines_of(uintptr_t instruction) {
  std::vector<Line> lines = ask_addr2line(instruction);
  std::erase_if(lines, [](const Line& line) { return line.number == 0; });
  return lines;
}

std::string PlainSymbols::function_at(uintptr_t instruction) {
  const std::vector<Line> lines = ask_addr2line(instruction);
  return lines.empty() ? "" : lines.back().function;
}

std::vector<Symbols::Variable> PlainSymbols::variables_beside(uintptr_t address) {
  const auto object = LoadedObject::containing(address);
  if (!object) return {};
  const File file = open_file_of(*object);
  if (!file) return {};
  const Mapping contents = contents_of(file);
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(contents.data());
  const auto sections =
      table_in<Elf64_Shdr>(contents, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));

  std::vector<Variable> variables;
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != SHT_SYMTAB || section.sh_link >= sections.size()) continue;
    const Elf64_Shdr& strings = sections[section.sh_link];
    const auto names = table_in<char>(contents, strings.sh_offset, strings.sh_size);
    for (const auto& symbol : table_in<Elf64_Sym>(contents, section.sh_offset, section.sh_size)) {
      if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_size == 0) continue;
      if (symbol.st_name >= names.size()) continue;
      variables.push_back({&names[symbol.st_name], object->base + symbol.st_value, symbol.st_size});
    }
  }
  return variables;
}

}  // namespace pgas::debug
