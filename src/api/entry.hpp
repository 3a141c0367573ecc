// What every C entry point is made of.
#pragma once

#include <pshmem.h>

#include <array>
#include <cstddef>
#include <exception>

#include "debug/modes.hpp"
#include "runtime/process.hpp"

// Defines pshmem_x, with shmem_x as a weak alias that a profiling tool can replace. The body
// follows. Nothing in the library calls either name, so a tool sees only the program's calls.
#define PGAS_ENTRY(Result, name, parameters)                                       \
  extern "C" [[gnu::weak, gnu::alias("p" #name)]] PGAS_API Result name parameters; \
  extern "C" PGAS_API Result p##name parameters

// An extension, which has no pshmem_ name for profiling.
#define PGAS_EXPORT extern "C" PGAS_API

// Within an entry point, its public name.
#define PGAS_CALL (&__func__[1])

// These turn a row of pgas/detail/calls.h into entry points that call the template do_<generic>.
#define PGAS_DEFINE(name, op, T, Result, parameters, arguments) \
  PGAS_ENTRY(Result, shmem##name, parameters) {                 \
    return do##op<T>(PGAS_CALL, PGAS_UNWRAP arguments);         \
  }

#define PGAS_DEFINE_ON_DEFAULT_CTX(name, op, T, Result, parameters, arguments) \
  PGAS_DEFINE(name, op, T, Result, parameters, (SHMEM_CTX_DEFAULT, PGAS_UNWRAP arguments))

#define PGAS_DEFINE_WITH_CTX(name, op, T, Result, parameters, arguments)            \
  PGAS_DEFINE_ON_DEFAULT_CTX(name, op, T, Result, parameters, arguments)            \
  PGAS_DEFINE(_ctx##name, op, T, Result, (shmem_ctx_t ctx, PGAS_UNWRAP parameters), \
              (ctx, PGAS_UNWRAP arguments))

// Defines do_<name> as another function, which may depend on the element type T.
#define PGAS_SPELL(name, ...)                                       \
  template <class T>                                                \
  [[gnu::always_inline]] inline auto do_##name(auto... arguments) { \
    return __VA_ARGS__(arguments...);                               \
  }

namespace pgas::api {

// The name of the function that the program called, for error messages.
using Call = const char*;

// The elements of the sized calls.
using Bits8 = std::array<std::byte, 1>;
using Bits16 = std::array<std::byte, 2>;
using Bits32 = std::array<std::byte, 4>;
using Bits64 = std::array<std::byte, 8>;
using Bits128 = std::array<std::byte, 16>;

[[noreturn, gnu::cold]] void fail(Call call, const std::exception& error) noexcept;

// The one place where exceptions stop: an error ends the job, in the name of `call`.
template <class Body>
decltype(auto) guarded(Call call, Body body) {
  try {
    return body();
  } catch (const std::exception& error) {
    fail(call, error);
  }
}

// As guarded(), for a call that may wait, or that the debugging modes should see.
template <class Body>
decltype(auto) in_call_frame(Call call, Body body) {
  return guarded(call, [&]() -> decltype(auto) {
    const debug::CallFrame frame(call);
    return body();
  });
}

template <class Body>
decltype(auto) with_job(Call call, Body body) {
  return in_call_frame(call, [&]() -> decltype(auto) { return body(process::job()); });
}

}  // namespace pgas::api
