#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <unistd.h>

#include <memory>

#include "core/destroyer.hpp"
#include "debug/symbols.hpp"

namespace pgas::debug {
namespace {

constexpr Dwfl_Callbacks kFindFiles{dwfl_linux_proc_find_elf, dwfl_standard_find_debuginfo, nullptr,
                                    nullptr};

Dwarf_Word number_in(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number);
  return number;
}

// Searches every unit, as Clang omits the .debug_aranges table in which libdw would look it up.
Dwarf_Die* unit_of(Dwfl_Module* module, uintptr_t instruction, Dwarf_Addr& bias) {
  Dwarf_Die* unit = dwfl_module_nextcu(module, nullptr, &bias);
  while (unit != nullptr && dwarf_haspc(unit, instruction - bias) != 1) {
    unit = dwfl_module_nextcu(module, unit, &bias);
  }
  return unit;
}

// Adds the inlined calls below `parent` that hold the address, innermost first.
bool add_inlined_calls(Dwarf_Die& parent, Dwarf_Addr address, Dwarf_Files* files,
                       std::vector<Symbols::Line>& lines) {
  Dwarf_Die entry;
  for (int end = dwarf_child(&parent, &entry); end == 0; end = dwarf_siblingof(&entry, &entry)) {
    const bool holds = dwarf_haspc(&entry, address) == 1;
    if (!add_inlined_calls(entry, address, files, lines) && !holds) continue;
    const int tag = dwarf_tag(&entry);
    const bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
    if (const char* name = dwarf_diename(&entry);
        is_function && name && lines.back().function.empty()) {
      lines.back().function = name;
    }
    if (tag != DW_TAG_inlined_subroutine) return true;
    const char* file = dwarf_filesrc(files, number_in(entry, DW_AT_call_file), nullptr, nullptr);
    if (file != nullptr)
      lines.push_back({file, static_cast<int>(number_in(entry, DW_AT_call_line))});
    return true;
  }
  return false;
}

class Libdw final : public Symbols {
 public:
  std::vector<Line> lines_of(uintptr_t instruction) override {
    Dwarf_Addr bias = 0;
    Dwarf_Die* unit = unit_of(module_at(instruction), instruction, bias);
    Dwarf_Line* line = dwarf_getsrc_die(unit, instruction - bias);
    const char* file = dwarf_linesrc(line, nullptr, nullptr);
    Dwarf_Files* files = nullptr;
    if (file == nullptr || dwarf_getsrcfiles(unit, &files, nullptr) != 0) return {};
    std::vector<Line> lines{{file, 0}};
    dwarf_lineno(line, &lines[0].number);
    add_inlined_calls(*unit, instruction - bias, files, lines);
    return lines;
  }

  std::string function_at(uintptr_t instruction) override {
    const char* name = dwfl_module_addrname(module_at(instruction), instruction);
    if (name == nullptr) return "";
    if (!std::string_view(name).starts_with("_Z")) return name;
    const std::unique_ptr<char, Destroyer<free>> plain(
        abi::__cxa_demangle(name, nullptr, nullptr, nullptr));
    return plain ? plain.get() : name;
  }

  std::vector<Variable> variables_beside(uintptr_t address) override {
    Dwfl_Module* module = module_at(address);
    std::vector<Variable> variables;
    for (int index = dwfl_module_getsymtab(module); index-- > 0;) {
      GElf_Sym symbol;
      GElf_Addr start = 0;
      const char* name =
          dwfl_module_getsym_info(module, index, &symbol, &start, nullptr, nullptr, nullptr);
      if (name != nullptr && GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size != 0) {
        variables.push_back({name, start, symbol.st_size});
      }
    }
    return variables;
  }

 private:
  // Rereads the memory map, as the program may have loaded more libraries since the last call.
  Dwfl_Module* module_at(uintptr_t address) {
    dwfl_report_begin(session_.get());
    dwfl_linux_proc_report(session_.get(), getpid());
    dwfl_report_end(session_.get(), nullptr, nullptr);
    return dwfl_addrmodule(session_.get(), address);
  }

  std::unique_ptr<Dwfl, Destroyer<dwfl_end>> session_{dwfl_begin(&kFindFiles)};
};

}  // namespace

extern "C" [[gnu::visibility("default")]] Symbols* pgas_open_symbols() { return new Libdw; }

}  // namespace pgas::debug
