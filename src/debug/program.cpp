#include "debug/program.hpp"

#include <sys/auxv.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <map>
#include <mutex>

#include "core/error.hpp"
#include "core/os/loaded_objects.hpp"
#include "core/os/module.hpp"
#include "debug/plain_symbols.hpp"
#include "debug/unwinder.hpp"

namespace pgas::debug {
namespace {

// Never destroyed, as the program's destructors may still call the library.
struct Knowledge {
  static Knowledge& instance() {
    static Knowledge& only = *new Knowledge;
    return only;
  }

  const std::vector<Symbols::Line>& lines_of(uintptr_t instruction) {
    const auto [entry, added] = lines.try_emplace(instruction);
    if (added) entry->second = symbols->lines_of(instruction);
    return entry->second;
  }

  std::mutex mutex;
  std::unique_ptr<Symbols> symbols = open_symbols();
  std::map<uintptr_t, std::vector<Symbols::Line>> lines;
};

// Our headers, and the standard headers that they call through, are compiled into the program.
bool is_the_programs_own(const Symbols::Line& line) {
  return std::ranges::none_of(
      std::array{"/pgas/detail/", "/pgas/cxx/", "/c++/"},
      [&](const char* part) { return line.file.find(part) != std::string::npos; });
}

std::string name_of(const std::filesystem::path& path) { return path.filename(); }

bool returns_to_the_program(uintptr_t address) {
  if (is_library_code(reinterpret_cast<void*>(address)) || !LoadedObject::containing(address - 1))
    return false;
  Knowledge& known = Knowledge::instance();
  const std::lock_guard lock(known.mutex);
  const auto& lines = known.lines_of(address - 1);
  return lines.empty() || std::ranges::any_of(lines, is_the_programs_own);
}

}  // namespace

Caller Caller::here() {
  const shmemx_statement* statement = CallFrame::current_statement();
  if (statement != nullptr && statement->caller != nullptr)
    return Caller(reinterpret_cast<uintptr_t>(statement->caller));
  return Caller(find_return_address(returns_to_the_program));
}

Caller Caller::above(uintptr_t return_address) {
  const uintptr_t found = find_return_address(returns_to_the_program, return_address);
  return Caller(found != 0 ? found : return_address);
}

std::string Caller::describe() const {
  const uintptr_t call = return_address_ - 1;
  if (!LoadedObject::containing(call)) return describe_address(call);
  Knowledge& known = Knowledge::instance();
  const std::lock_guard lock(known.mutex);
  const auto& lines = known.lines_of(call);
  if (lines.empty()) return describe_address(call);
  const auto own = std::ranges::find_if(lines, is_the_programs_own);
  return describe_line(own != lines.end() ? *own : lines.front());
}

std::string describe_line(const Symbols::Line& line) {
  return fmt::format("at {}:{}", name_of(line.file), line.number);
}

std::string describe_address(uintptr_t instruction) {
  const auto file = LoadedObject::containing(instruction);
  if (!file) return "at an unknown place";
  return fmt::format("at {}+{:#x}",
                     file->path.empty() ? program_invocation_short_name : file->file_name(),
                     instruction - file->base);
}

// A static program has no module, and neither has a build without libdw.
std::unique_ptr<Symbols> open_symbols() {
  try {
    auto* open = reinterpret_cast<OpenSymbols*>(load_module("symbols", "pgas_open_symbols", ""));
    return std::unique_ptr<Symbols>(open());
  } catch (const Error&) {
    return std::make_unique<PlainSymbols>();
  }
}

WaitState wait_state_of(const CallFrame& frame) {
  WaitState state{
      .call = {frame.call()}, .caller = {Caller::here().describe()}, .subject = {frame.subject()}};
  std::vector<int> pes;
  if (const shmemx_statement* statement = frame.statement(); statement && statement->awaited) {
    state.subject = {statement->awaited};
    if (statement->awaited_pe >= 0) state.await({&statement->awaited_pe, 1});
    return state;
  }
  if (const coll::Group* group = frame.group()) {
    state.team = static_cast<int>(group->spare().offset % INT32_MAX);
    for (int rank = 0; rank < group->size(); ++rank) pes.push_back(group->pe(rank));
    std::ranges::sort(pes);
  }
  if (frame.awaited_pe() != CallFrame::kNobody) pes.push_back(frame.awaited_pe());
  state.await(pes);
  return state;
}

std::vector<Symbols::Variable> global_variables() {
  Knowledge& known = Knowledge::instance();
  const std::lock_guard lock(known.mutex);
  return known.symbols->variables_beside(getauxval(AT_ENTRY));
}

}  // namespace pgas::debug
