#include "debug/check/backtrace.hpp"

#include <execinfo.h>
#include <fmt/format.h>
#include <unwind.h>

#include <memory>

#include "core/os/loaded_objects.hpp"
#include "debug/program.hpp"

namespace pgas::debug {
namespace {

// Ends the walk on a damaged stack that leads in a circle.
constexpr size_t kDeepestRecursion = 4'000'000;

// A call through a bad pointer arrives where the unwinder knows no code. This puts `context` back
// into that call, and returns whether it had to.
bool undo_wild_call([[maybe_unused]] ucontext_t& context, [[maybe_unused]] uintptr_t fault) {
#if defined(__x86_64__)
  greg_t* registers = context.uc_mcontext.gregs;
  if (registers[REG_RIP] != static_cast<greg_t>(fault)) return false;
  registers[REG_RIP] = *reinterpret_cast<const greg_t*>(registers[REG_RSP]) - 1;
  registers[REG_RSP] += sizeof(greg_t);
  return true;
#elif defined(__aarch64__)
  if (context.uc_mcontext.pc != fault) return false;
  context.uc_mcontext.pc = context.uc_mcontext.regs[30] - 1;
  return true;
#else
  return false;
#endif
}

std::string in_function(const std::string& name) { return name.empty() ? "" : "in " + name + " "; }

}  // namespace

uintptr_t stack_pointer_in([[maybe_unused]] const ucontext_t& context) noexcept {
#if defined(__x86_64__)
  return static_cast<uintptr_t>(context.uc_mcontext.gregs[REG_RSP]);
#elif defined(__aarch64__)
  return context.uc_mcontext.sp;
#else
  return 0;
#endif
}

void Backtrace::capture(ucontext_t& context, std::optional<uintptr_t> fault) noexcept {
  if (fault && undo_wild_call(context, *fault)) add(*fault);
  struct Walk {
    Backtrace& trace;
    bool past_the_handler = false;
  } walk{*this};
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* argument) {
        auto& [trace, past_the_handler] = *static_cast<Walk*>(argument);
        int interrupted = 0;
        const uintptr_t address = _Unwind_GetIPInfo(frame, &interrupted);
        past_the_handler |= interrupted != 0;
        if (!past_the_handler || address == 0) return _URC_NO_REASON;
        // A return address may be on the line after its call.
        return trace.add(interrupted != 0 ? address : address - 1) ? _URC_NO_REASON
                                                                   : _URC_END_OF_STACK;
      },
      &walk);
}

bool Backtrace::add(uintptr_t instruction) noexcept {
  if (size_ != 0 && frames_[size_ - 1].instruction == instruction) {
    is_cut_short_ = ++frames_[size_ - 1].times == kDeepestRecursion;
  } else if (size_ == frames_.size()) {
    is_cut_short_ = true;
  } else {
    frames_[size_++] = {instruction, 1};
  }
  return !is_cut_short_;
}

// It has Symbols of its own, as the crashed thread may have been using the others.
std::string Backtrace::describe() const {
  const std::unique_ptr<Symbols> symbols = open_symbols();
  std::string text;
  for (const auto& [instruction, times] : frames()) {
    const bool is_code = LoadedObject::containing(instruction).has_value();
    const auto lines = is_code ? symbols->lines_of(instruction) : std::vector<Symbols::Line>();
    std::string function;
    for (const Symbols::Line& line : lines) {
      function = line.function;
      text += fmt::format("\n  {}{}", in_function(function), describe_line(line));
    }
    if (lines.empty()) {
      function = is_code ? symbols->function_at(instruction) : "";
      text += fmt::format("\n  {}{}", in_function(function), describe_address(instruction));
    }
    if (times > 1) text += fmt::format(", {} times", times);
    if (function == "main") return text;
  }
  return is_cut_short_ ? text + "\n  and further calls" : text;
}

void Backtrace::write_plainly(int descriptor) const noexcept {
  for (const Frame& frame : frames()) {
    void* const address = reinterpret_cast<void*>(frame.instruction);
    backtrace_symbols_fd(&address, 1, descriptor);
  }
}

}  // namespace pgas::debug
