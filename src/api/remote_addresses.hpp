// The addresses that a call takes besides symmetric ones: portable ones, and the caller's own.
#pragma once

#include <optional>

#include "api/arguments.hpp"

namespace pgas::api {

// Where `address` is on `pe`, if it can name memory there. Only the owner knows what it has
// allocated or registered, so a portable address may yet be refused there.
std::optional<Location> find_remote(const void* address, size_t bytes, Access access, int pe);

Location locate_remote(const char* argument, const void* address, size_t bytes, Access access,
                       int pe);

// The remote side of a transfer, which is not empty. `pe` is the world's number.
inline Location remote(const char* argument, const void* address, size_t bytes, Access access,
                       int pe) {
  const auto found = process::addresses.find(address, bytes, access);
  const Location where = found && process::addresses.is_shared_with(pe, *found)
                             ? *found
                             : locate_remote(argument, address, bytes, access, pe);
  debug::tell(&debug::Mode::touch, argument, where, bytes);
  return where;
}

// Throws unless the range is memory of this PE that other PEs can write, and so can be waited on.
inline void require_watchable(const char* argument, const void* address, size_t bytes) {
  debug::CallFrame::current()->awaits("a variable to change");
  if (process::addresses.find(address, bytes, Access::kRead) ||
      !process::addresses.find_own(address, bytes)) {
    symmetric(argument, address, bytes, Access::kRead);
  }
}

// Memory that this PE will read or write itself.
std::span<std::byte> plain_buffer(const char* argument, const void* start, size_t bytes);

}  // namespace pgas::api
