#include "api/remote_addresses.hpp"

#include "core/error.hpp"
#include "memory/portable_address.hpp"

namespace pgas::api {

std::optional<Location> find_remote(const void* address, size_t bytes, Access access, int pe) {
  const AddressMap& addresses = process::addresses;
  if (const auto where = portable::location_of(address)) {
    const bool known = addresses.is_shared_with(pe, *where);
    return known && addresses.may_hold(*where, bytes, access) ? where : std::nullopt;
  }
  if (const auto where = addresses.find(address, bytes, access)) {
    return addresses.is_shared_with(pe, *where) ? where : std::nullopt;
  }
  return pe == process::job().router().pe() ? addresses.find_own(address, bytes) : std::nullopt;
}

Location locate_remote(const char* argument, const void* address, size_t bytes, Access access,
                       int pe) {
  if (const auto where = find_remote(address, bytes, access, pe)) return *where;
  if (find_remote(address, bytes, Access::kRead, pe)) {
    throw Error("{} {} is read-only", argument, address);
  }
  auto named = portable::location_of(address);
  if (!named) named = process::addresses.find(address, 1, Access::kRead);
  if (named && !process::addresses.is_shared_with(pe, *named))
    refuse_variable(argument, address, pe);
  const bool own = pe == process::job().router().pe() && process::addresses.find_own(address, 1);
  if (own || portable::location_of(address)) {
    throw Error("{} {} with {} bytes runs past the end of its memory", argument, address, bytes);
  }
  return symmetric(argument, address, bytes, access);
}

std::span<std::byte> plain_buffer(const char* argument, const void* start, size_t bytes) {
  if (bytes == 0) return {};
  if (portable::location_of(non_null(argument, start))) {
    throw Error("{} {} is a portable address, where a plain pointer is needed", argument, start);
  }
  if (bytes > PTRDIFF_MAX) throw Error("{} is too large to be in memory", argument);
  return {static_cast<std::byte*>(const_cast<void*>(start)), bytes};
}

}  // namespace pgas::api
