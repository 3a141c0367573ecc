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
  if (const auto where = process::addresses.find(address, bytes, access)) [[likely]]
    return *where;
  return locate_remote(argument, address, bytes, access, pe);
}

// Variables of this PE's that others can write.
inline void require_watchable(const char* argument, const void* address, size_t bytes) {
  if (process::addresses.find(address, bytes, Access::kRead)) [[likely]]
    return;
  if (!process::addresses.find_own(address, bytes))
    symmetric(argument, address, bytes, Access::kRead);
}

// Memory that this PE will read or write itself.
std::span<std::byte> plain_buffer(const char* argument, const void* start, size_t bytes);

}  // namespace pgas::api
