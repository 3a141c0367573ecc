// Owners of libfabric's objects, and its errors in words.
#pragma once

#include <rdma/fabric.h>
#include <rdma/fi_errno.h>

#include <memory>
#include <string>
#include <string_view>

#include "core/destroyer.hpp"
#include "core/error.hpp"

namespace pgas::ofi {

struct Closer {
  void operator()(auto* object) const noexcept { fi_close(&object->fid); }
};

template <class Object>
using Handle = std::unique_ptr<Object, Closer>;

using Info = std::unique_ptr<fi_info, Destroyer<fi_freeinfo>>;

// Takes a positive number. Those below the offset are errno's.
inline std::string describe_error(ssize_t error) {
  const auto number = static_cast<int>(error);
  return number < FI_ERRNO_OFFSET ? describe_errno(number) : fi_strerror(number);
}

inline void succeed(ssize_t status, std::string_view action) {
  if (status < 0) throw Error("libfabric cannot {}: {}", action, describe_error(-status));
}

// `open` passes its argument on to a call of libfabric that makes an object.
template <class Object>
Handle<Object> opened(std::string_view action, auto open) {
  Object* object = nullptr;
  succeed(open(&object), action);
  return Handle<Object>(object);
}

}  // namespace pgas::ofi
