#include "core/address_map.hpp"

#include "core/error.hpp"

namespace pgas {

void AddressMap::refuse(const char* argument, const void* address, size_t bytes) const {
  if (find(address, bytes, Access::kRead)) {
    throw Error("{} {} is read-only", argument, address);
  }
  if (find(address, 1, Access::kRead)) {
    throw Error("{} {} with {} bytes runs past the end of symmetric memory", argument, address,
                bytes);
  }
  throw Error("{} {} is not symmetric: it is neither in the symmetric heap nor a global variable",
              argument, address);
}

}  // namespace pgas
