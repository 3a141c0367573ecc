// What another language's runtime needs in order to host the library.
#include <shmemx.h>

#include "api/arguments.hpp"
#include "api/entry.hpp"
#include "core/error.hpp"
#include "debug/program.hpp"
#include "runtime/tasks.hpp"

const shmem_team_t shmemx_team_world = SHMEM_TEAM_WORLD;
const shmem_team_t shmemx_team_shared = SHMEM_TEAM_SHARED;
const shmem_team_t shmemx_team_invalid = SHMEM_TEAM_INVALID;
const shmem_ctx_t shmemx_ctx_default = SHMEM_CTX_DEFAULT;
const shmem_ctx_t shmemx_ctx_invalid = SHMEM_CTX_INVALID;

namespace pgas::api {

PGAS_EXPORT void shmemx_set_yield_hook(shmemx_yield_hook hook_or_null, void* user) {
  tasks::set_yield_hook(hook_or_null, user);
}

PGAS_EXPORT void shmemx_set_statement(const shmemx_statement* statement_or_null) {
  debug::CallFrame::set_statement(statement_or_null);
}

PGAS_EXPORT void shmemx_name_pes(const char* one, const char* many, int first) {
  guarded(__func__, [&] { pe_names = {non_null("one", one), non_null("many", many), first}; });
}

PGAS_EXPORT void shmemx_report(const char* text) {
  guarded(__func__, [&] {
    std::string message = non_null("text", text);
    const shmemx_statement* statement = debug::CallFrame::current_statement();
    if (statement != nullptr) message = fmt::format("{}: {}", statement->name, text);
    if (debug::modes != nullptr || (statement != nullptr && statement->caller != nullptr)) {
      message += "\n  called " + debug::Caller::here().describe();
    }
    report(process::pe_for_messages(), message);
  });
}

PGAS_EXPORT unsigned shmemx_debug_modes() {
  return with_job(__func__, [](Job&) { return debug::modes ? debug::modes->flags() : 0; });
}

}  // namespace pgas::api
