// Start, end and queries.
#include <shmemx.h>

#include <cstring>

#include "api/arguments.hpp"
#include "api/entry.hpp"
#include "core/error.hpp"

namespace pgas::api {
namespace {

constexpr int kPlainInitLevel = SHMEM_THREAD_SERIALIZED;

int my_pe(Call call) {
  return guarded(call, [] { return process::bootstrap().pe(); });
}

int n_pes(Call call) {
  return guarded(call, [] { return process::bootstrap().n_pes(); });
}

}  // namespace

PGAS_ENTRY(void, shmem_init, ()) {
  guarded(PGAS_CALL, [] { process::init(kPlainInitLevel); });
}

PGAS_ENTRY(int, shmem_init_thread, (int requested, int* provided)) {
  guarded(PGAS_CALL, [&] {
    if (requested < SHMEM_THREAD_SINGLE || requested > SHMEM_THREAD_MULTIPLE) {
      throw Error("requested level {} is not one of the SHMEM_THREAD_ constants", requested);
    }
    process::init(requested);
  });
  if (provided != nullptr) *provided = process::thread_level();
  return 0;
}

PGAS_ENTRY(void, start_pes, (int /*npes*/)) {
  guarded(PGAS_CALL, [] { process::init_once(kPlainInitLevel); });
}

PGAS_ENTRY(void, shmem_finalize, ()) { in_call_frame(PGAS_CALL, process::finalize); }

PGAS_ENTRY(void, shmem_global_exit, (int status)) { process::global_exit(status); }

PGAS_ENTRY(void, shmem_query_initialized, (int* initialized)) {
  guarded(PGAS_CALL,
          [&] { *non_null("initialized", initialized) = process::is_initialized() ? 1 : 0; });
}

PGAS_ENTRY(void, shmem_query_thread, (int* provided)) {
  // Any thread may ask, whatever the level, and at any time.
  guarded(PGAS_CALL, [&] { *non_null("provided", provided) = process::thread_level(); });
}

PGAS_ENTRY(int, shmem_my_pe, ()) { return my_pe(PGAS_CALL); }
PGAS_ENTRY(int, _my_pe, ()) { return my_pe(PGAS_CALL); }
PGAS_ENTRY(int, shmem_n_pes, ()) { return n_pes(PGAS_CALL); }
PGAS_ENTRY(int, _num_pes, ()) { return n_pes(PGAS_CALL); }

PGAS_ENTRY(int, shmem_pe_accessible, (int pe)) {
  if (pe < 0 || pe >= n_pes(PGAS_CALL)) return 0;
  return guarded(PGAS_CALL, [&] { return process::addresses.runs_our_executable(pe) ? 1 : 0; });
}

PGAS_ENTRY(void, shmem_info_get_version, (int* major, int* minor)) {
  guarded(PGAS_CALL, [&] {
    *non_null("major", major) = SHMEM_MAJOR_VERSION;
    *non_null("minor", minor) = SHMEM_MINOR_VERSION;
  });
}

PGAS_ENTRY(void, shmem_info_get_name, (char* name)) {
  guarded(PGAS_CALL, [&] {
    std::memcpy(non_null("name", name), SHMEM_VENDOR_STRING, sizeof SHMEM_VENDOR_STRING);
  });
}

// It has no call frame, so any thread may call it, and no profile shows it.
PGAS_ENTRY(void, shmem_pcontrol, (int level, ...)) {
  guarded(PGAS_CALL, [&] { debug::tell(&debug::Mode::control_profiling, level); });
}

PGAS_EXPORT const char* shmemx_network_property(const char* name) {
  return guarded(__func__, [&]() -> const char* {
    if (name == nullptr) throw Error("the name is null");
    const Job::Properties& properties = process::job().network_properties();
    const auto found = properties.find(name);
    return found != properties.end() ? found->second.c_str() : nullptr;
  });
}

}  // namespace pgas::api
