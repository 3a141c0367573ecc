#include "api/entry.hpp"

#include <fmt/core.h>

#include "debug/program.hpp"

namespace pgas::api {

void fail(Call call, const std::exception& error) noexcept {
  if (const shmemx_statement* statement = debug::CallFrame::current_statement())
    call = statement->name;
  if (!debug::checking()) process::fail(call, error.what());
  process::fail(call,
                fmt::format("{}\n  called {}", error.what(), debug::Caller::here().describe()));
}

}  // namespace pgas::api
